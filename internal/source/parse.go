package source

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxLength is the longest source string, in bytes.
const MaxLength = 4096

const github = "github.com"

var errForm = errors.New("write ./folder, owner/repo or a git URL")

// Parse reads a source string. Space around it is ignored.
func Parse(text string) (Source, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if len(text) > MaxLength {
		return Source{}, fmt.Errorf("a source has at most %d bytes", MaxLength)
	}
	parsed, err := parse(text)
	if err == nil {
		return parsed, nil
	}
	// In text that does not parse, what stands before an @ may be a password.
	shown := Redact(text)
	if at := strings.LastIndexByte(shown, '@'); at >= 0 && strings.Contains(shown[:at], ":") {
		shown = "…" + shown[at:]
	}
	return Source{}, fmt.Errorf("%q is not a source: %w", shown, err)
}

func parse(text string) (Source, error) {
	first, _, _ := strings.Cut(text, "/")
	switch {
	case text == "":
		return Source{}, errForm
	case !printable(text):
		return Source{}, errors.New("it holds a control character or is not UTF-8")
	case first == "" || first == "." || first == ".." || first == "~":
		return parseFolder(text)
	case strings.Contains(first, ":"):
		return parseURL(text)
	}
	return parseShorthand(text)
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func parseFolder(text string) (Source, error) {
	if rest, ok := strings.CutPrefix(text, "~"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return Source{}, err
		}
		text = home + rest
	}
	folder, err := filepath.Abs(text)
	return Source{Folder: folder}, err
}

func parseShorthand(text string) (Source, error) {
	place, ref, hasRef := strings.Cut(text, "@")
	owner, rest, _ := strings.Cut(place, "/")
	repo, dir, _ := strings.Cut(rest, "/")
	if strings.Contains(owner, ".") && repo != "" {
		return Source{}, errors.New("put https:// before a host, or ./ before a folder")
	}
	name := strings.TrimSuffix(repo, ".git")
	if !isName(owner) || owner[0] == '-' || !isName(name) || strings.Trim(name, ".") == "" {
		return Source{}, errForm
	}
	s := Source{URL: "https://" + github + "/" + owner + "/" + name + ".git", shorthand: owner + "/" + repo}
	return s.within(dir, ref, hasRef)
}

func isName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !isAlphanumeric(r) && !strings.ContainsRune("._-", r)
	})
}

func isAlphanumeric(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func parseURL(text string) (Source, error) {
	start := pathStart(text)
	place, ref, hasRef := strings.Cut(text[start:], "@")
	repo, dir, _ := strings.Cut(place, "//")
	address := text[:start] + strings.TrimRight(repo, "/")
	endpoint, err := ParseEndpoint(address)
	if err != nil {
		return Source{}, err
	}
	if strings.Trim(repo, "/") == "" && (dir != "" || hasRef) {
		return Source{}, errNoRepository
	}
	if parts := strings.Split(endpoint.Path, "/"); endpoint.Host == github && len(parts) > 4 && (parts[3] == "tree" || parts[3] == "blob") {
		return Source{}, fmt.Errorf("it is a web page; write %s@%s", path.Join(parts[1], parts[2], path.Join(parts[5:]...)), parts[4])
	}
	return Source{URL: address}.within(dir, ref, hasRef)
}

// pathStart is the index just past the host of a URL or of user@host:path.
func pathStart(text string) int {
	if scheme, rest, ok := cutScheme(text); ok {
		authority, _, _ := strings.Cut(rest, "/")
		return len(scheme) + len("://") + len(authority)
	}
	return scpColon(text) + 1
}

func (s Source) within(dir, ref string, hasRef bool) (Source, error) {
	dir = unescapeDir(dir)
	if slices.Contains(strings.Split(dir, "/"), "..") {
		return Source{}, errors.New("its folder leaves the repository")
	}
	if hasRef && !ValidRef(ref) {
		return Source{}, errors.New("what follows @ is not a branch, tag or commit")
	}
	return s.At(dir, ref), nil
}

// ValidRef reports whether git allows ref as the name of a branch, tag or commit.
func ValidRef(ref string) bool {
	if !printable(ref) || strings.ContainsFunc(ref, unicode.IsSpace) || strings.ContainsAny(ref, `~^:?*[\`) ||
		strings.Contains(ref, "..") || strings.Contains(ref, "@{") ||
		strings.HasPrefix(ref, "-") || strings.HasSuffix(ref, ".") || ref == "@" {
		return false
	}
	return !slices.ContainsFunc(strings.Split(ref, "/"), func(part string) bool {
		return part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock")
	})
}

// IsCommit reports whether ref is a full commit hash, in either case.
func IsCommit(ref string) bool {
	return len(ref) == 40 && strings.Trim(ref, "0123456789abcdefABCDEF") == ""
}
