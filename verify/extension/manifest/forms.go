package manifest

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/part"
)

// form is a kind of string.
type form struct {
	// wanted completes "must be …".
	wanted string
	holds  func(string) bool
}

// check is the shape of a string that is trimmed first, as most are.
func (f form) check(n node) { f.checkText(n, n.trimmed()) }

// exact is the shape of a string that is not trimmed.
func (f form) exact(n node) { f.checkText(n, n.Text()) }

func (f form) checkText(n node, text string) {
	if n.is(jsondoc.String) && !f.holds(text) {
		n.refuse("must be %s", prose(f.wanted))
	}
}

func matching(wanted, pattern string) form {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") })
	return form{wanted, func(text string) bool { return compiled().MatchString(text) }}
}

func (f form) upTo(most int) shape { return both(f.check, text(0, most)) }

// both applies the second shape only to a value that passes the first, so that one fault gives one finding.
func both(first, second shape) shape {
	return func(n node) {
		before := n.faults
		if first(n); n.faults == before {
			second(n)
		}
	}
}

// trim removes what JavaScript calls white space.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r == '\ufeff' || r != '\u0085' && unicode.IsSpace(r) })
}

// length counts as JavaScript does, in UTF-16 units.
func length(text string) int {
	units := 0
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

var (
	id         = form{"lower-case letters, digits and dashes, starting with a letter", IsID}
	anyPath    = pathEnding("")
	htmlPath   = pathEnding(" to an .html file", ".html")
	logoPath   = pathEnding(" to an .svg or .png file", ".svg", ".png")
	svgPath    = pathEnding("", ".svg")
	icon       = form{"an icon's name, such as \"window\", or a path to an .svg file", func(s string) bool { return IsID(s) || svgPath.holds(s) }}
	apiPath    = form{"a path that starts with \"/\" and has no dot segments", isAPIPath}
	providerID = matching("a provider's id, such as \"openrouter\"", `[a-z0-9][a-z0-9._-]{0,63}`)
	diskGlob   = form{"a pattern of at most 256 characters that starts with \"/\" or \"~/\", with no backslash and no empty or \"..\" segment", isDiskGlob}
	nameGlob   = form{"a pattern for a file's name, of at most 128 characters that are not all wildcards", isNameGlob}
)

// IsID reports whether text can be an extension's id.
func IsID(text string) bool {
	return part.IsMadeOf(text, "-") && text[0] >= 'a' && text == strings.ToLower(text)
}

func pathEnding(wanted string, suffixes ...string) form {
	return form{"a path" + wanted + " inside the package: letters, digits and \"._/-\", with no leading \"./\" or \"/\"", func(text string) bool {
		ends := func(suffix string) bool { return strings.HasSuffix(strings.ToLower(text), suffix) }
		return part.IsMadeOf(text, "._/-") && part.IsMadeOf(text[:1], "") && !hasSegment(text, "", ".", "..") &&
			(len(suffixes) == 0 || slices.ContainsFunc(suffixes, ends))
	}}
}

func hasSegment(path string, segments ...string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(segment string) bool { return slices.Contains(segments, segment) })
}

func isAPIPath(text string) bool {
	return strings.HasPrefix(text, "/") && !strings.ContainsAny(text, "\x00\\") && !strings.Contains(text, "://") && !hasSegment(text, ".", "..")
}

func isDiskGlob(text string) bool {
	rest, rooted := strings.CutPrefix(strings.TrimPrefix(text, "~"), "/")
	return rooted && length(text) <= 256 && !strings.ContainsAny(text, "\x00\\") && !hasSegment(rest, "", "..")
}

func isNameGlob(text string) bool {
	return strings.Trim(text, "*?") != "" && length(text) <= 128 && !strings.ContainsAny(text, "/\\\x00")
}

// placeholders counts the placeholders of a link template, whose other segments must be plain.
func placeholders(template string, allowed ...string) (counts map[string]int, ok bool) {
	rest, ok := strings.CutPrefix(template, "/")
	counts = map[string]int{}
	for segment := range strings.SplitSeq(rest, "/") {
		counts[segment]++
		ok = ok && (slices.Contains(allowed, segment) || part.IsMadeOf(segment, "._~-"))
	}
	return counts, ok && !hasSegment(rest, ".", "..")
}

const longestTemplate = 256

var idInQuery = matching("", `[A-Za-z0-9_.-]{1,64}=\{id\}`)

var itemLink = form{"a path of plain segments, {segment} and {segments+}, with {id} once, in the path or as \"?name={id}\"", func(template string) bool {
	path, query, hasQuery := strings.Cut(template, "?")
	counts, ok := placeholders(path, "{id}", "{segment}", "{segments+}")
	if hasQuery {
		ok = (ok || path == "/") && idInQuery.holds(query)
		counts["{id}"]++
	}
	return ok && len(template) <= longestTemplate && counts["{id}"] == 1 && counts["{segments+}"] <= 1
}}

func repositoryLink(owner string) form {
	return form{"a path of plain segments, with " + owner + ", {repo} and {number} once each", func(template string) bool {
		counts, ok := placeholders(template, owner, "{repo}", "{number}")
		return ok && len(template) <= longestTemplate && counts[owner] == 1 && counts["{repo}"] == 1 && counts["{number}"] == 1
	}}
}
