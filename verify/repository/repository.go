// Package repository holds the checks that look across a whole repository:
// plugin folders that no entry lists, lists and manifests that disagree, and
// what Claude Code's documentation demands. They give warnings, never verdicts.
package repository

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

var manifestFiles = []string{plugin.PortableManifest, plugin.CodexManifest, plugin.ClaudeManifest, plugin.CursorManifest}

// Check checks the repository that list was read from, or with a nil list the lone plugin at the root of fsys.
func Check(fsys fs.FS, list *verify.List) ([]verify.Finding, error) {
	c := &checker{fsys: fsys, log: rule.NewLog(), files: map[string]*rule.File{}}
	if list == nil {
		c.checkPlugin(".", nil)
		return c.findings, c.err
	}
	if c.main = list.JSON; c.main == nil {
		return nil, nil // the list could not be read, which it reports itself
	}
	c.files[list.File] = c.main
	folders := c.locate(list)
	c.prefetch(folders)
	checked := map[string]bool{}
	for _, e := range list.Entries {
		if dir, local := folders[e]; local && !checked[dir] {
			checked[dir] = true
			c.checkPlugin(dir, e)
		}
	}
	if c.main.Root.Complete() && c.main.Root.Get("plugins").Is(jsondoc.Array) {
		c.checkUnlisted(list, folders)
		c.checkOtherLists(list)
	}
	c.checkClaudeList(list)
	return append(c.findings, c.log.Findings()...), c.err
}

type checker struct {
	fsys fs.FS
	main *rule.File
	// log holds the findings about lists; findings, those about single plugins.
	log      rule.Log
	findings []verify.Finding
	files    map[string]*rule.File
	// claudeEntries holds the first entry of each name in Claude Code's list.
	claudeEntries map[string]*jsondoc.Value
	err           error
}

// keep remembers a failure to read. What is absent, too large or outside the tree is for other rules to report.
func (c *checker) keep(err error) {
	var problem *verify.Problem
	harmless := []error{fs.ErrNotExist, tree.ErrLimit, tree.ErrOutside, tree.ErrLinkLoop}
	if c.err == nil && !errors.As(err, &problem) && !slices.ContainsFunc(harmless, func(known error) bool { return errors.Is(err, known) }) {
		c.err = err
	}
}

// json returns a list, parsed once, or nil.
func (c *checker) json(name string) *rule.File {
	if _, read := c.files[name]; !read {
		c.files[name] = c.read(name, verify.MaxListBytes)
	}
	return c.files[name]
}

func (c *checker) read(name string, limit int64) *rule.File {
	file, err := verify.ReadJSON(c.fsys, name, limit)
	c.keep(err)
	return file
}

func (c *checker) locate(list *verify.List) map[*verify.Entry]string {
	folders := map[*verify.Entry]string{}
	for _, e := range list.Entries {
		if e.Target.Kind == verify.TargetLocal {
			place, err := verify.Locate(c.fsys, e)
			if c.keep(err); err == nil {
				folders[e] = place.Dir
			}
		}
	}
	return folders
}

func (c *checker) prefetch(folders map[*verify.Entry]string) {
	names := slices.Clone(verify.ListFiles)
	for _, dir := range folders {
		for _, name := range manifestFiles {
			names = append(names, path.Join(dir, name))
		}
	}
	c.keep(tree.Prefetch(c.fsys, names))
}

func (c *checker) children(dir string) []fs.DirEntry {
	actual, mode, err := tree.Resolve(c.fsys, dir)
	if c.keep(err); err != nil || !mode.IsDir() {
		return nil
	}
	entries, err := fs.ReadDir(c.fsys, actual)
	c.keep(err)
	return entries
}

// checkUnlisted looks in plugins/ and beside the listed plugins. Elsewhere a manifest is usually a fixture or a template.
func (c *checker) checkUnlisted(list *verify.List, folders map[*verify.Entry]string) {
	parents, listed := []string{"plugins"}, map[string]bool{}
	for _, e := range list.Entries {
		// A git source may name this same repository, and a wrong path has its own finding.
		listed[strings.ToLower(e.Target.Path)] = true
		listed[strings.ToLower(cmp.Or(folders[e], "plugins/"+e.Name))] = true
		if e.Target.Kind == verify.TargetLocal && e.Target.Path != "." {
			parents = append(parents, path.Dir(e.Target.Path))
		}
	}
	slices.Sort(parents)
	for _, parent := range slices.Compact(parents) {
		for _, child := range c.children(parent) {
			dir := path.Join(parent, child.Name())
			if !child.IsDir() || strings.HasPrefix(child.Name(), ".") || listed[strings.ToLower(dir)] {
				continue
			}
			if manifests := c.manifests(dir, c.manifestNames(dir)); len(manifests) > 0 {
				c.log.Add(rule.PluginUnlisted, manifests[0].Value(manifests[0].Root.Get("name")), "no entry of %s names the plugin in %q", list.File, dir)
			}
		}
	}
}

func (c *checker) checkOtherLists(list *verify.List) {
	byName, byPath := map[string]*verify.Entry{}, map[string]*verify.Entry{}
	for _, e := range slices.Backward(list.Entries) {
		byName[e.Name] = e
		if e.Target.Kind == verify.TargetLocal {
			byPath[e.Target.Path] = e
		}
	}
	// The API list is a second catalogue for Codex, not a copy for another client.
	for _, name := range []string{verify.ClaudeListFile, verify.CursorListFile} {
		other := c.json(name)
		if other == nil || other.Name == c.main.Name {
			continue
		}
		if theirs := other.Root.Get("name"); differ(theirs, c.main.Root.Get("name")) {
			c.log.Add(rule.ListsDisagree, other.Value(theirs), "this list is named %q, but %s is named %q", theirs.Text(), list.File, list.Name)
		}
		entries, sharers := other.Root.Get("plugins").Items(), map[string]int{}
		for _, entry := range entries {
			sharers[localPath(entry)]++
		}
		for _, entry := range entries {
			sameFolder := byPath[localPath(entry)]
			if sharers[localPath(entry)] > 1 {
				sameFolder = nil // several plugins cut from one folder cannot all bear its name
			}
			c.compareEntry(other, entry, byName[entry.Get("name").Text()], sameFolder)
		}
	}
}

func (c *checker) compareEntry(file *rule.File, entry *jsondoc.Value, namesake, sameFolder *verify.Entry) {
	name, version := entry.Get("name"), entry.Get("version")
	switch {
	case namesake != nil && differ(version, namesake.JSON.Get("version")):
		c.log.Add(rule.ListsDisagree, file.Value(version), "%q has version %q here, but %q in %s",
			name.Text(), version.Text(), namesake.JSON.Get("version").Text(), c.main.Name).Entry = namesake.Name
	case namesake == nil && sameFolder != nil && name.Text() != "":
		c.log.Add(rule.ListsDisagree, file.Value(name), "the plugin in %q is named %q here, but %q in %s",
			sameFolder.Target.Path, name.Text(), sameFolder.Name, c.main.Name).Entry = sameFolder.Name
	}
}

// localPath returns the clean path of an entry whose source is a path, or "".
func localPath(entry *jsondoc.Value) string {
	if text := entry.Get("source").Text(); text != "" {
		return path.Clean(text)
	}
	return ""
}

func differ(a, b *jsondoc.Value) bool {
	return a.Text() != "" && b.Text() != "" && a.Text() != b.Text()
}
