// Package pages renders the catalogue that people browse: [Live] a page at a
// time for a server, and [Static] all of it for an export.
//
// Both use the same templates and paths, and only relative links. A page depends
// on the cache alone, never on the clock. Text from a list stays text: it reaches
// a path only as a slug, a link only as http or https, and a command only quoted.
package pages

import (
	"bytes"
	"embed"
	"html/template"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/marketplace-index/marketplace-index/internal/term"
)

// Policy is every page's Content-Security-Policy. Pages repeat it in a meta tag,
// since a static host sends no such header.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'"

//go:embed templates assets
var embedded embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"policy": func() string { return Policy },
		"number": func(n int) string { return message.NewPrinter(language.English).Sprint(n) },
		"count":  term.Count,
		"prose":  func(text string) string { return term.Shorten(text, maxProse) },
		"utc":    time.Time.UTC,
	}).ParseFS(embedded, "templates/*"))
})

// maxProse is the most characters shown of a description.
const maxProse = 1200

// File is a page, a badge or an asset.
type File struct {
	// Path is relative to the catalogue's base.
	Path string
	Body []byte
}

// Type returns the file's media type.
func (f File) Type() string {
	switch path.Ext(f.Path) {
	case ".css":
		return "text/css; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/html; charset=utf-8"
}

// frame is what surrounds the content of every page.
type frame struct {
	Root    root
	Title   string
	Section string
	path    string
}

func newFrame(path, section, title string) frame {
	return frame{Root: rootOf(path), Title: title, Section: section, path: path}
}

func (f frame) file(name string, view any) (File, error) {
	body, err := render(name, view)
	return File{Path: f.path, Body: body}, err
}

// render drops indentation, and spells out the control and direction characters
// with which a list could make one name look like another.
func render(name string, view any) ([]byte, error) {
	var raw strings.Builder
	if err := templates().ExecuteTemplate(&raw, name, view); err != nil {
		return nil, err
	}
	body := bytes.NewBuffer(make([]byte, 0, raw.Len()))
	for line := range strings.Lines(raw.String()) {
		if line = strings.TrimSpace(line); line != "" {
			body.WriteString(term.Clean(line))
			body.WriteByte('\n')
		}
	}
	return body.Bytes(), nil
}

// NotFound returns the page for a path that leads nowhere.
func NotFound(path string) (File, error) {
	f := newFrame(path, "", "Not found")
	f.path = homePath
	return f.file("missing.html", f)
}
