package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

func (s sourceReader) github(kind, repo *jsondoc.Value) {
	address, ok := expandShorthand(strings.TrimSpace(repo.Text()))
	if !ok {
		s.log.Add(rule.SourceInvalid, s.file.Value(repo), `"repo" must be owner/repo, not %q`, s.checkCredentials(repo))
		return
	}
	first, second := kind, repo
	texts := []string{`"source": "url"`, fmt.Sprintf(`"url": %q`, address)}
	if repo.Start < kind.Start {
		first, second = repo, kind
		slices.Reverse(texts)
	}
	s.log.For(Codex).Add(rule.SourceType, s.file.Value(kind), `Codex skips sources of type "github"; it follows type "url" with %q`, address).
		Replace(jsondoc.Span{Start: first.KeySpan.Start, End: second.End}, texts[0]+string(s.file.Data[first.End:second.KeySpan.Start])+texts[1])
	s.beyondIvaCLI = "a github source"
	s.inRepository(address)
}

func expandShorthand(text string) (string, bool) {
	owner, repo, _ := strings.Cut(strings.TrimSuffix(text, ".git"), "/")
	ok := part.IsMadeOf(owner, "._-") && part.IsMadeOf(repo, "._-") && owner[0] != '.' && strings.Trim(repo, ".") != ""
	return "https://github.com/" + owner + "/" + repo + ".git", ok
}

func (s sourceReader) git(value *jsondoc.Value) {
	address, at := s.checkCredentials(value), s.file.Value(value)
	expanded, shorthand := expandShorthand(address)
	switch {
	case path.IsAbs(address) || strings.HasPrefix(address, "file://"):
		s.log.Add(rule.SourceOutside, at, "%q is on one machine's disk, outside the list", address)
	case strings.HasPrefix(address, "./") && !slices.Contains(strings.Split(address, "/"), ".."):
		s.relative(value, address)
	case shorthand:
		s.log.For(Iva).Add(rule.SourceURL, at, "Iva wants the full URL %q", expanded).Rewrite(value.Span, expanded)
		s.inRepository(expanded)
	case s.checkRemote(value, address):
		s.inRepository(address)
	}
}

func (s sourceReader) relative(value *jsondoc.Value, address string) {
	if path.Clean(address) != "." {
		s.log.For(Iva).Add(rule.SourceURL, s.file.Value(value), "Iva does not follow the relative URL %q", address)
		s.inRepository(address)
		return
	}
	s.beyondIvaCLI = `"url": "./"`
	switch s.readPlace(address); {
	case s.Target.Kind == TargetNone:
	case s.Target.Ref+s.Target.SHA == "" || s.list.Origin.URL == "":
		s.Target = Target{Kind: TargetLocal, Path: s.Target.Path}
	default:
		s.Target.URL = source.Redact(s.list.Origin.URL)
	}
}

// checkRemote reports whether some client can clone the address.
func (s sourceReader) checkRemote(value *jsondoc.Value, address string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(address, prefix) }
	endpoint, err := source.ParseEndpoint(address)
	valid := err == nil && !strings.Contains(address, "#")
	shared := valid && (starts("https://") || starts("ssh://") || starts("git@"))
	iva := shared || valid && endpoint.Scheme == source.SSH && endpoint.User != nil && !strings.Contains(address, "://")
	codex := shared || valid && starts("http://")
	if shared && starts("https://github.com/") && strings.HasSuffix(address, "/") {
		s.log.For(Codex).Add(rule.SourceURL, s.file.Value(value), `Codex adds ".git" after the trailing slash of %q`, address).
			Rewrite(value.Span, strings.TrimRight(address, "/"))
	}
	refusing(s.log, iva, codex).Add(rule.SourceURL, s.file.Value(value), "the URL %q is not in an accepted form", address)
	return iva || codex
}

func (s sourceReader) inRepository(address string) {
	s.readPlace(address)
	if t := s.Target; t.Kind == TargetGit && t.SHA == "" && !source.IsCommit(t.Ref) {
		s.log.Add(rule.SourceUnpinned, s.file.Value(s.value), "the entry pins no commit of %q", address)
	}
}

// readPlace reads where in a repository the plugin is: its path, and its sha or ref.
func (s sourceReader) readPlace(address string) {
	name, pathOK := s.gitPath(s.value.Get("path"))
	ref, sha := s.value.Get("ref"), s.value.Get("sha")
	s.Target = Target{
		Kind: TargetNone, URL: address, Path: name,
		Ref: strings.TrimSpace(ref.Text()), SHA: strings.ToLower(strings.TrimSpace(sha.Text())),
	}
	if s.checkPin(ref, sha) && pathOK {
		s.Target.Kind = TargetGit
	}
}

func (s sourceReader) gitPath(value *jsondoc.Value) (string, bool) {
	if value.Unset() {
		return ".", true
	}
	text := strings.TrimSpace(value.Text())
	name, ok := s.cleanPath(value, text)
	s.path = value
	switch {
	case !ok || isPlainPath(strings.TrimPrefix(text, "./")):
	case name == ".":
		s.log.For(Codex).Add(rule.SourcePath, s.file.Value(value), `Codex skips the path %q; for a repository's root, use type "url" and no "path"`, text)
	default:
		s.log.For(Codex).Add(rule.SourcePath, s.file.Value(value), "Codex skips the path %q; it wants %q", text, name).Rewrite(value.Span, name)
	}
	return name, ok
}

func (s sourceReader) checkPin(ref, sha *jsondoc.Value) bool {
	switch branch, qualified := strings.CutPrefix(s.Target.Ref, "refs/heads/"); {
	case s.Target.SHA != "" && !source.IsCommit(s.Target.SHA):
		s.log.Add(rule.SourcePin, s.file.Value(sha), "%q is not a full commit hash", s.Target.SHA)
		return false
	case s.Target.SHA != "" || s.Target.Ref == "":
	case !source.ValidRef(s.Target.Ref):
		s.log.Add(rule.SourcePin, s.file.Value(ref), "%q cannot be the name of a branch or tag", s.Target.Ref)
		return false
	case qualified && branch != "main" && branch != "master":
		s.log.For(Codex).Add(rule.SourcePin, s.file.Value(ref), "Codex finds a branch other than the default only as %q", branch).
			Rewrite(ref.Span, branch)
	}
	return true
}
