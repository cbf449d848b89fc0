package verify

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// sourceReader turns an entry's `source` into its target. The target's kind stays
// TargetNone unless there is something to look at.
type sourceReader struct {
	*Entry
	list  *List
	log   rule.Log
	value *jsondoc.Value
}

// sourceFields lists each type's fields, the required ones first.
var sourceFields = map[string]struct {
	required int
	keys     []string
}{
	"local":      {1, []string{"path"}},
	"url":        {1, []string{"url", "path", "ref", "sha"}},
	"git-subdir": {2, []string{"url", "path", "ref", "sha"}},
	"github":     {1, []string{"repo", "path", "ref", "sha"}},
	"npm":        {1, []string{"package", "version", "registry"}},
}

func (l *List) readSource(e *Entry, log rule.Log) {
	s := sourceReader{e, l, log, e.JSON.Get("source")}
	switch {
	case s.value == nil:
		log.Missing(rule.EntryShape, e.file, e.JSON, "source")
	case s.value.Is(jsondoc.String):
		s.local(s.value)
	case !s.value.Is(jsondoc.Object):
		log.Add(rule.SourceInvalid, e.file.Value(s.value), `"source" must be a path or an object, not %s`, s.value.Kind())
	case log.Want(rule.SourceInvalid, e.file, s.value, "source", jsondoc.String) && s.checkFields():
		s.typed(s.value.Get("source"))
	}
}

func (s sourceReader) checkFields() bool {
	kind := s.value.Get("source")
	fields, ok := sourceFields[kind.Text()]
	if !ok {
		s.unknownType(kind)
		return false
	}
	for i, key := range fields.keys {
		kinds := []jsondoc.Kind{jsondoc.String, jsondoc.Null, jsondoc.Absent}
		if i < fields.required {
			kinds = kinds[:1]
		}
		ok = s.log.Want(rule.SourceInvalid, s.file, s.value, key, kinds...) && ok
	}
	s.log.CheckRepeats(rule.SourceInvalid, s.file, s.value, append([]string{"source"}, fields.keys...)...)
	s.log.CheckSpelling(s.file, s.value, fields.keys, fields.keys[:fields.required]...)
	return ok
}

func (s sourceReader) unknownType(kind *jsondoc.Value) {
	meant := rule.Nearest(kind.Text(), []string{"local", "url", "git-subdir", "npm"})
	if kind.Text() == "git" && s.value.Get("url") != nil {
		meant = "url"
	}
	if meant == "" {
		s.log.Add(rule.SourceType, s.file.Value(kind), "neither client follows a source of type %q", kind.Text())
		return
	}
	s.log.Add(rule.SourceType, s.file.Value(kind), "unknown source type %q; did you mean %q?", kind.Text(), meant).Rewrite(kind.Span, meant)
}

func (s sourceReader) typed(kind *jsondoc.Value) {
	switch kind.Text() {
	case "local":
		s.local(s.value.Get("path"))
	case "npm":
		s.log.For(Iva).Add(rule.SourceType, s.file.Value(kind), "Iva does not install from npm")
		s.npm()
	case "github":
		s.github(kind, s.value.Get("repo"))
	default:
		s.git(s.value.Get("url"))
	}
}

func (s sourceReader) local(value *jsondoc.Value) {
	text := value.Text()
	if looksRemote(text) {
		s.log.Add(rule.SourcePath, s.file.Value(value), `a source given as a path cannot be a URL; write {"source": "url", "url": …}`)
		s.checkCredentials(value)
		return
	}
	name, ok := s.cleanPath(value, text)
	if !ok {
		return
	}
	s.Target, s.path = Target{Kind: TargetLocal, Path: name}, value
	rest, dotted := strings.CutPrefix(text, "./")
	if text != "." && text != "./" && (!isPlainPath(rest) || !dotted && s.list.File != CursorListFile) {
		s.log.For(Codex).Add(rule.SourcePath, s.file.Value(value), "Codex skips the path %q; it wants %q", text, dotSlash(name)).
			Rewrite(value.Span, dotSlash(name))
	}
	if name == "." {
		s.beyondIvaCLI = "a plugin at the list's own root"
	}
}

func looksRemote(text string) bool {
	return strings.Contains(text, "://") || strings.HasPrefix(text, "git@")
}

// isPlainPath reports whether Codex takes what follows a path's leading "./".
func isPlainPath(rest string) bool {
	first, _, _ := strings.Cut(rest, "/")
	return first != "" && first != "."
}

func dotSlash(name string) string {
	if name == "." {
		return "./"
	}
	return "./" + name
}

// cleanPath refuses the paths that neither client accepts.
func (s sourceReader) cleanPath(value *jsondoc.Value, text string) (string, bool) {
	at, slashed := s.file.Value(value), strings.ReplaceAll(text, `\`, "/")
	switch {
	case text == "" || len(text) > source.MaxLength || strings.ContainsRune(text, 0):
		s.log.Add(rule.SourcePath, at, "the path is empty or not one that a disk can hold")
	case path.IsAbs(slashed) || strings.HasPrefix(slashed[1:], ":/"):
		s.log.Add(rule.SourcePath, at, "the path %q is absolute; it must count from the repository's root", text)
	case slices.Contains(strings.Split(slashed, "/"), ".."):
		s.log.Add(rule.SourcePath, at, `the path %q holds ".."; it must count from the repository's root`, text)
	case slashed != text:
		s.log.Add(rule.SourcePath, at, "the path %q holds a backslash", text).Rewrite(value.Span, dotSlash(path.Clean(slashed)))
	default:
		return path.Clean(text), true
	}
	return "", false
}

func (s sourceReader) checkCredentials(value *jsondoc.Value) string {
	text := strings.TrimSpace(value.Text())
	clean := source.Redact(text)
	if clean != text {
		s.log.Add(rule.SourceCredentials, s.file.Value(value), "the URL of %q holds credentials", clean)
	}
	return clean
}

func (s sourceReader) npm() {
	name, version, registry := s.value.Get("package"), s.value.Get("version"), s.value.Get("registry")
	s.Target = Target{
		Kind: TargetNone, Path: ".", Package: source.Redact(strings.TrimSpace(name.Text())),
		Version: source.Redact(strings.TrimSpace(version.Text())), Registry: s.checkCredentials(registry),
	}
	switch t := s.Target; {
	case !isPackageName(t.Package):
		s.log.Add(rule.SourceNPM, s.file.Value(name), "%q is not the name of an npm package", t.Package)
	case !version.Unset() && (t.Version == "" || strings.ContainsAny(t.Version, `/:\`)):
		s.log.Add(rule.SourceNPM, s.file.Value(version), "%q is not a version, range or tag", t.Version)
	case !registry.Unset() && !isRegistry(strings.TrimSpace(registry.Text())):
		s.log.Add(rule.SourceNPM, s.file.Value(registry), "the registry must be an https URL without credentials, query or fragment")
	default:
		s.Target.Kind = TargetNPM
		if !isExactVersion(t.Version) {
			s.log.Add(rule.SourceUnpinned, s.file.Value(s.value), "the entry names no exact version of %q", t.Package)
		}
	}
}

func isPackageName(name string) bool {
	segment := func(text string) bool { return part.IsMadeOf(text, "._-") && text != "." && text != ".." }
	if scoped, ok := strings.CutPrefix(name, "@"); ok {
		scope, rest, _ := strings.Cut(scoped, "/")
		return segment(scope) && segment(rest)
	}
	return segment(name) && name[0] != '_' && name[0] != '.'
}

func isRegistry(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Scheme == "https" && address.Host != "" && address.User == nil && !strings.ContainsAny(text, "?#")
}

func isExactVersion(version string) bool {
	core, _, _ := strings.Cut(strings.ReplaceAll(version, "+", "-"), "-")
	return part.IsMadeOf(version, ".+-") && strings.Count(core, ".") == 2 && strings.Trim(core, ".0123456789") == ""
}
