package part

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

var (
	rootVariables = []string{"${PLUGIN_ROOT}", "${CLAUDE_PLUGIN_ROOT}", "$PLUGIN_ROOT", "$CLAUDE_PLUGIN_ROOT"}
	scriptTypes   = []string{".js", ".mjs", ".cjs", ".ts", ".py", ".sh", ".rb"}
)

// inPlugin returns the path in the plugin that a word names, or "" if that cannot be told.
// A relative word counts from folder, which is "" when it is not known.
func inPlugin(word, folder string) string {
	first, rest, _ := strings.Cut(word, "/")
	if slices.Contains(rootVariables, first) {
		word, folder = "./"+rest, "."
	}
	name := path.Join(folder, word)
	if folder == "" || path.IsAbs(word) || !fs.ValidPath(name) || strings.ContainsAny(word, "$*?;&|<>(){}`~=:@\\ ") {
		return ""
	}
	return name
}

func workingFolder(cwd *jsondoc.Value, unset string) string {
	if cwd.Unset() {
		return unset
	}
	return inPlugin(cwd.Text(), ".")
}

// checkProgram checks a command that names a file of the plugin. A bare name is looked up on PATH.
func (r Reader) checkProgram(file *rule.File, at *jsondoc.Value, word, folder string) {
	name := inPlugin(word, folder)
	if !strings.Contains(word, "/") || !r.checkPresent(file, at, name) {
		return
	}
	info, err := r.At(name).Info()
	if err != nil {
		r.err = err
	} else if !tree.IsExecutable(info.Mode()) {
		r.Log.Add(rule.ProgramNotExecutable, file.Value(at), "%q is not executable", name).Fix = &rule.Fix{Executable: name}
	}
}

// checkScript checks the first argument, if it is a script for an interpreter such as node.
func (r Reader) checkScript(file *rule.File, args *jsondoc.Value, folder string) {
	if items := args.Items(); len(items) > 0 && isScript(items[0].Text()) {
		r.checkPresent(file, items[0], inPlugin(items[0].Text(), folder))
	}
}

func isScript(word string) bool {
	return slices.Contains(scriptTypes, path.Ext(word)) && !strings.HasPrefix(word, "-")
}

func (r Reader) checkPresent(file *rule.File, at *jsondoc.Value, name string) bool {
	switch {
	case r.At(name).IsFile():
		return true
	case name == "" || r.Linked(name):
	case r.OtherCase(name) != "":
		r.Log.Add(rule.ProgramMissing, file.Value(at), "the plugin has %q, not %q", r.OtherCase(name), name)
	default:
		r.Log.Add(rule.ProgramMissing, file.Value(at), "the plugin has no file %q", name)
	}
	return false
}

// checkShell checks the program and script of a simple shell command.
func (r Reader) checkShell(file *rule.File, command *jsondoc.Value) {
	words := strings.Fields(command.Text())
	word := func(i int) string {
		if i >= len(words) || strings.Count(words[i], `"`)%2 == 1 || strings.Contains(words[i], "'") {
			return ""
		}
		return strings.ReplaceAll(words[i], `"`, "")
	}
	r.checkProgram(file, command, word(0), "")
	if isScript(word(1)) {
		r.checkPresent(file, command, inPlugin(word(1), ""))
	}
}
