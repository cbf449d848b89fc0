package store

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/store/content"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
)

// changesIn says, a line for each kind of part, how a parcel differs from an installed folder.
func changesIn(folder string, p *parcel) []string {
	// What cannot be read of the old folder counts as absent.
	files, _ := within(folder, content.Load)
	old, err := define(folder)
	if err != nil {
		old = &verify.Definition{}
	}
	now := p.definition
	serverName, serviceName := func(s verify.ServerSpec) string { return s.Name }, func(s verify.Service) string { return s.Name }
	lines := []string{
		differences("skills", skillsOf(old, files), skillsOf(now, p.files)),
		differences("mcp", byName(old.Servers, serverName), byName(now.Servers, serverName)),
		differences("services", byName(old.Services, serviceName), byName(now.Services, serviceName)),
		differences("code", codeOf(old, files), codeOf(now, p.files)),
		differences("files", below(".", files), below(".", p.files)),
	}
	if lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" }); len(lines) == 0 {
		return []string{"no file changed"}
	}
	return lines
}

// fileState is what the digest covers of a file.
type fileState struct {
	content    [sha256.Size]byte
	executable bool
}

func below(folder string, files fstest.MapFS) map[string]fileState {
	found := map[string]fileState{}
	for name, file := range files {
		if !file.Mode.IsDir() && !tree.IsSubmodule(file.Mode) && (folder == "." || strings.HasPrefix(name, folder+"/")) {
			found[name] = fileState{sha256.Sum256(file.Data), tree.IsExecutable(file.Mode)}
		}
	}
	return found
}

func skillsOf(definition *verify.Definition, files fstest.MapFS) map[string]map[string]fileState {
	skills := map[string]map[string]fileState{}
	for _, skill := range definition.Skills {
		skills[path.Base(skill.Path)] = below(skill.Path, files)
	}
	return skills
}

func codeOf(definition *verify.Definition, files fstest.MapFS) map[string]map[string]fileState {
	if !definition.Code {
		return nil
	}
	return map[string]map[string]fileState{part.IvaFolder: below(part.IvaFolder, files)}
}

func byName[T any](items []T, name func(T) string) map[string]T {
	named := map[string]T{}
	for _, item := range items {
		named[name(item)] = item
	}
	return named
}

// differences is empty if there are none.
func differences[T any](kind string, old, now map[string]T) string {
	var added, changed, removed []string
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if was, had := old[name]; !had {
			added = append(added, name)
		} else if !reflect.DeepEqual(was, now[name]) {
			changed = append(changed, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if _, has := now[name]; !has {
			removed = append(removed, name)
		}
	}
	parts := slices.Concat(phrase("added", added), phrase("changed", changed), phrase("removed", removed))
	if len(parts) == 0 {
		return ""
	}
	return kind + ": " + strings.Join(parts, "; ")
}

func phrase(verb string, names []string) []string {
	const shown = 6
	switch {
	case len(names) == 0:
		return nil
	case len(names) > shown:
		return []string{fmt.Sprintf("%s %s and %d more", verb, strings.Join(names[:shown], ", "), len(names)-shown)}
	}
	return []string{verb + " " + strings.Join(names, ", ")}
}
