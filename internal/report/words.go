package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

var deeds = map[verify.Effect]string{
	verify.RefusesList: "refuses the whole list",
	verify.SkipsEntry:  "skips the entry",
	verify.FailsToAdd:  "fails to install it",
	verify.DropsPart:   "installs it without this part",
	verify.Unchecked:   "may or may not install it",
}

// Effects says in a sentence what each client does. It is empty when none does anything.
func Effects(effects map[verify.Client]verify.Effect) string {
	var clauses []string
	for _, client := range inOrder(effects) {
		clauses = append(clauses, client.Title()+" "+deeds[effects[client]])
	}
	if len(clauses) == 0 {
		return ""
	}
	return strings.Join(clauses, "; ") + "."
}

// advice returns what follows a finding's message: the effects, then the remedy.
func advice(f verify.Finding) []string {
	return slices.DeleteFunc([]string{Effects(f.Effects), f.Remedy}, func(line string) bool { return line == "" })
}

// Verdict colours a verdict.
func Verdict(verdict verify.Verdict) term.Text {
	return map[verify.Verdict]term.Style{verify.Yes: term.Green, verify.No: term.Red, verify.Unknown: term.Yellow}[verdict].Of(string(verdict))
}

// Verdicts names each client with its verdict.
func Verdicts(verdicts verify.Verdicts) string {
	var parts []string
	for _, client := range slices.Sorted(maps.Keys(verdicts)) {
		parts = append(parts, fmt.Sprintf("%s: %s", client, verdicts[client]))
	}
	return strings.Join(parts, ", ")
}

// Target says where an entry's files live.
func Target(target verify.Target) string {
	switch target.Kind {
	case verify.TargetLocal:
		return "./" + strings.TrimPrefix(target.Path+"/", "./") + " in the list"
	case verify.TargetGit:
		return strings.TrimSuffix(strings.TrimSuffix(target.URL+"//"+cmp.Or(target.Path, "."), "//.")+"@"+cmp.Or(target.SHA, target.Ref), "@")
	case verify.TargetNPM:
		return strings.TrimSuffix("npm package "+target.Package+"@"+target.Version, "@")
	default:
		return ""
	}
}
