package part

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/marketplace-index/marketplace-index/verify/internal/frontmatter"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// maxCommandBytes is about the largest command that Codex turns into a skill.
const maxCommandBytes = 3900

var commandTemplate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\\$ARGUMENTS|\\$[0-9]|\\{\\{.*\\}\\}|!`|\\s@\\S+")
})

func (f *Folder) commandFiles(l Layout) []string {
	var names []string
	for _, root := range l.Commands {
		for _, node := range slices.AppendSeq([]Node{f.At(root)}, f.Below(root)) {
			if node.IsFile() && path.Ext(node.Path) == ".md" && node.Name() != "README.md" {
				names = append(names, node.Path)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r Reader) commands(l Layout) []string {
	return slices.DeleteFunc(r.commandFiles(l), func(name string) bool { return !r.converts(name) })
}

func (r Reader) converts(name string) bool {
	file := &rule.File{Name: name, Data: r.content(name, upTo(maxCommandBytes+1))}
	if len(file.Data) > maxCommandBytes {
		r.Log.Add(rule.CommandSkipped, rule.Path(name), "the command %q is too long", commandName(name))
	} else if frontmatter.Parse(file.Data).Description.Text == "" {
		r.Log.Add(rule.CommandSkipped, file.At(0), "the command %q has no description", commandName(name))
	} else if at := commandTemplate().FindIndex(file.Data); at != nil {
		found := strings.TrimSpace(string(file.Data[at[0]:at[1]]))
		r.Log.Add(rule.CommandSkipped, file.At(at[1]-len(found)), "the command %q uses %q", commandName(name), found)
	} else {
		return true
	}
	return false
}

func commandName(file string) string { return strings.TrimSuffix(path.Base(file), ".md") }
