package extension

import (
	"bytes"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/html"

	"github.com/marketplace-index/marketplace-index/verify/rule"
)

const (
	// maxServedBytes is where some releases of the host stop serving a file.
	maxServedBytes = 2_000_000
	// maxReadBytes bounds a page or script, whose syntax tree takes many times its size.
	maxReadBytes = 16 << 20
)

// Served reports whether the host serves files of this name's type to a frame.
func Served(name string) bool {
	return slices.Contains([]string{".html", ".js", ".css", ".svg", ".json", ".png"}, strings.ToLower(path.Ext(name)))
}

// Pages names the files that [Check.ReadPages] reads.
func (c *Check) Pages() []string {
	names := c.resolved(c.pages)
	for _, logo := range c.logos {
		names = append(names, c.files.Resolve(logo.Path).Path)
	}
	return names
}

// ReadPages checks the pages and logos, and finds the scripts.
func (c *Check) ReadPages() {
	for _, logo := range c.logos {
		c.checkLogo(logo)
	}
	for _, name := range c.pages {
		if file := c.read(name); file != nil {
			c.requireScripts(name, file)
			for _, t := range tagsOf(file.Data) {
				c.checkTag(name, file, t)
			}
		}
	}
}

func (c *Check) resolved(names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = c.files.Resolve(name).Path
	}
	return paths
}

// read returns nil for a file that is too large to check.
func (c *Check) read(name string) *rule.File {
	name = c.files.Resolve(name).Path
	data := c.files.Start(name, maxReadBytes+1)
	if len(data) > maxServedBytes {
		c.log.Add(rule.ExtensionAsset, rule.Path(name), "%q is over 2,000,000 bytes, which some releases do not serve", name)
	}
	if len(data) > maxReadBytes {
		c.unchecked(name, maxReadBytes)
		return nil
	}
	return &rule.File{Name: name, Data: data}
}

// scriptSource is how the installer finds scripts: as text, so within comments too.
var scriptSource = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<script\b[^>]*?\ssrc\s*=\s*(?:"([^"]*)"|'([^']*)')`)
})

func (c *Check) requireScripts(page string, file *rule.File) {
	for _, match := range scriptSource().FindAllSubmatchIndex(file.Data, -1) {
		start, end := max(match[2], match[4]), max(match[3], match[5])
		source, at := strings.TrimSpace(string(file.Data[start:end])), file.At(start)
		switch name := beside(page, source); {
		case source == "" || hasPrefix(source, "http:", "https:", "//", "data:", "#"):
		case !strings.HasSuffix(name, ".js"):
			c.log.Add(rule.ExtensionFile, at, "the script %q must be a built file whose name ends in .js", source).Code = missingBuild
		default:
			c.requireFile(at, missingBuild, name)
		}
	}
}

func hasPrefix(text string, prefixes ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// beside resolves a reference against the page's folder, as the installer does even for one with a leading slash.
func beside(page, reference string) string {
	if end := strings.IndexAny(reference, "?#"); end >= 0 {
		reference = reference[:end]
	}
	return path.Join(path.Dir(page), reference)
}

// tag is an element that loads something, as a browser reads it.
type tag struct {
	name       string
	start, end int
	attributes map[string]string
	// body spans an inline script.
	bodyStart, bodyEnd int
}

func tagsOf(page []byte) []tag {
	// The lexer changes letter case in place.
	input := parse.NewInputBytes(bytes.Clone(page))
	lexer := html.NewLexer(input)
	var tags []tag
	var open *tag
	for {
		switch kind, text := lexer.Next(); {
		case kind == html.ErrorToken:
			return tags
		case kind == html.StartTagToken && slices.Contains([]string{"script", "link", "img"}, string(lexer.Text())):
			tags = append(tags, tag{name: string(lexer.Text()), start: input.Offset() - len(text), attributes: map[string]string{}})
			open = &tags[len(tags)-1]
		case open == nil || kind == html.StartTagCloseToken || kind == html.StartTagVoidToken:
		case kind == html.AttributeToken:
			open.attributes[string(lexer.AttrKey())] = strings.TrimSpace(strings.Trim(string(lexer.AttrVal()), `"'`))
			open.end = input.Offset()
		case kind == html.TextToken:
			open.bodyStart, open.bodyEnd, open = input.Offset()-len(text), input.Offset(), nil
		default:
			open = nil
		}
	}
}

func (c *Check) checkTag(page string, file *rule.File, t tag) {
	reference := t.attributes["src"]
	if t.name == "link" && strings.EqualFold(t.attributes["rel"], "stylesheet") {
		reference = t.attributes["href"]
	}
	if t.name == "script" {
		c.checkScriptTag(page, file, t)
	} else if link, err := url.Parse(reference); err == nil && link.Scheme == "" && link.Host == "" && link.Path != "" {
		c.checkAsset(file.At(t.start), beside(page, link.Path))
	}
}

func (c *Check) checkAsset(at rule.Spot, name string) {
	switch {
	case !c.files.Resolve(name).IsFile():
		c.log.Add(rule.ExtensionAsset, at, "there is no file %q", name)
	case !Served(name):
		c.log.Add(rule.ExtensionAsset, at, "the host serves no file of the type of %q", name)
	}
}

func (c *Check) checkScriptTag(page string, file *rule.File, t tag) {
	kind := strings.ToLower(t.attributes["type"])
	source, at, module := t.attributes["src"], file.At(t.start), kind == "module"
	switch name := beside(page, source); {
	case kind != "" && !module && !strings.HasSuffix(kind, "script"): // data, which does not run
	case source == "":
		c.checkScript(file, t.bodyStart, t.bodyEnd, module)
	case hasPrefix(source, "http:", "https:", "//"):
		c.log.Add(rule.ExtensionRemote, at, "the frame blocks the script %q", source)
	case hasPrefix(source, "data:"):
	case module:
		c.log.Add(rule.ExtensionModule, at, "%q is loaded as an ES module", source)
	case c.files.Resolve(name).IsFile() && !slices.Contains(c.scripts, name):
		c.scripts = append(c.scripts, name)
	case !c.files.Resolve(name).IsFile() && !scriptSource().Match(file.Data[t.start:t.end]): // unquoted, so the installer misses it
		c.checkAsset(at, name)
	}
}
