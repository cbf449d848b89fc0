package pack

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"unicode"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/extension"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// gatherer chooses what is shipped. It starts from the manifest, so that what merely
// lies in the folder, such as sources, notes and secrets, stays behind.
type gatherer struct {
	files fs.FS
	// present holds every file and symlink that is neither hidden nor a dependency.
	present []string
	known   map[string]bool
	shipped fstest.MapFS
	room    int64
	err     error
}

func gather(files fs.FS) (fstest.MapFS, error) {
	g := &gatherer{files: files, known: map[string]bool{}, shipped: fstest.MapFS{}, room: extension.MaxUnpackedBytes}
	if err := g.list(); err != nil {
		return nil, err
	}
	g.ship(manifest.File)
	if g.shipped[manifest.File] == nil {
		return g.shipped, g.err
	}
	file := rule.ParseJSON(manifest.File, g.shipped[manifest.File].Data)
	patterns := file.Root.Get("files").Strings()
	g.exclude(patterns)
	for _, need := range manifest.Parse(rule.NewLog(), file).Needs {
		g.shipNeed(need)
	}
	for _, pattern := range patterns {
		g.shipWhere(matching(pattern))
	}
	g.shipWhere(isLicence)
	return g.shipped, g.err
}

func (g *gatherer) list() error {
	return tree.Walk(g.files, ".", tree.Widest, func(name string, entry fs.DirEntry) error {
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if !entry.IsDir() {
			g.present, g.known[name] = append(g.present, name), true
		}
		return nil
	})
}

func (g *gatherer) shipNeed(need manifest.Need) {
	switch dir := path.Dir(need.Path); need.Role {
	case manifest.SkillsFolder, manifest.PluginFolder:
		g.shipWhere(func(name string) bool { return isBelow(name, need.Path) })
	case manifest.Page:
		// A page may compute the names of the files beside it. At the top, those are the project's own.
		g.shipWhere(func(name string) bool { return isBelow(name, dir) && extension.Served(name) && !isForDevelopers(name) })
	default:
	}
	g.ship(need.Path)
}

func isBelow(name, dir string) bool { return strings.HasPrefix(name, dir+"/") }

func isForDevelopers(name string) bool {
	base := strings.ToLower(path.Base(name))
	marks := func(mark string) bool { return strings.Contains(base, mark) }
	return slices.ContainsFunc([]string{".test.", ".spec.", ".config.", "tsconfig", "-lock."}, marks) ||
		slices.Contains([]string{".ts", ".tsx", ".jsx", ".map", ".zip"}, path.Ext(base))
}

func isLicence(name string) bool {
	stem := strings.ToUpper(strings.TrimSuffix(name, path.Ext(name)))
	return slices.Contains([]string{"LICENSE", "LICENCE", "NOTICE", "COPYING", "THIRD_PARTY_NOTICES"}, stem)
}

// exclude forgets what the items that start with "!" match. One with no slash applies in every folder, as in npm.
func (g *gatherer) exclude(patterns []string) {
	for _, item := range patterns {
		pattern, negated := strings.CutPrefix(item, "!")
		if !negated {
			continue
		}
		matches, anywhere := matching(pattern), !strings.Contains(pattern, "/")
		excluded := func(name string) bool { return matches(name) || anywhere && matches(path.Base(name)) }
		g.present = slices.DeleteFunc(g.present, excluded)
		maps.DeleteFunc(g.known, func(name string, _ bool) bool { return excluded(name) })
	}
}

// matching reads one item of package.json's "files": a file, a folder or a pattern.
func matching(pattern string) func(name string) bool {
	pattern = strings.TrimPrefix(path.Clean(pattern), "/")
	dir, anywhere, recursive := strings.Cut(pattern+"/", "**/")
	return func(name string) bool {
		matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		if recursive && strings.HasPrefix(name, dir) {
			matched, _ = path.Match(anywhere, path.Base(name)+"/")
			matched = matched || anywhere == ""
		}
		return (matched || isBelow(name, pattern)) && !strings.EqualFold(path.Ext(name), ".zip")
	}
}

func (g *gatherer) shipWhere(wanted func(name string) bool) {
	for _, name := range g.present {
		if wanted(name) {
			g.ship(name)
		}
	}
}

// ship takes a file, through any symlink that stays inside, and all that it refers to. What is missing is left to the verifier.
func (g *gatherer) ship(name string) {
	if g.err != nil || g.shipped[name] != nil {
		return
	}
	actual, mode, err := tree.Resolve(g.files, name)
	if err != nil || !mode.IsRegular() {
		return
	}
	data, err := tree.ReadFile(g.files, actual, g.room)
	if errors.Is(err, tree.ErrLimit) {
		err = fmt.Errorf("with %s the extension is past the host's limit of %d MiB", name, extension.MaxUnpackedBytes>>20)
	}
	if g.err = err; err != nil {
		return
	}
	g.shipped[name], g.room = &fstest.MapFile{Data: data}, g.room-int64(len(data))
	if slices.Contains([]string{".html", ".css", ".js", ".mjs", ".cjs", ".svg"}, strings.ToLower(path.Ext(name))) {
		g.shipMentioned(name, data)
	}
}

// shipMentioned takes each word of a text that is the path of a file, counting from the text's own folder.
func (g *gatherer) shipMentioned(name string, text []byte) {
	dir := path.Dir(name)
	separates := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._/@+-", r)
	}
	for word := range bytes.FieldsFuncSeq(text, separates) {
		if !bytes.ContainsRune(word, '.') {
			continue
		}
		// At the top, a bare word such as README.md more likely names a file of the user's project.
		mentioned := path.Join(dir, string(word))
		if word[0] == '.' && bytes.ContainsRune(word, '/') {
			mentioned = g.required(mentioned)
		}
		if g.known[mentioned] && !isForDevelopers(mentioned) && (dir != "." || extension.Served(mentioned) || bytes.HasPrefix(word, []byte("./"))) {
			g.ship(mentioned)
		}
	}
}

// required finds the file behind a service's require("./lib"), which may leave out the ending.
func (g *gatherer) required(name string) string {
	for _, ending := range []string{"", ".js", ".json", "/index.js"} {
		if g.known[name+ending] {
			return name + ending
		}
	}
	return name
}
