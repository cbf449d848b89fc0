package repository

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// manifestNames returns the manifests that a folder's listing suggests, in the order that Codex tries them.
func (c *checker) manifestNames(dir string) []string {
	entries, err := fs.ReadDir(c.fsys, dir)
	c.keep(err)
	return slices.DeleteFunc(slices.Clone(manifestFiles), func(name string) bool {
		top, _, _ := strings.Cut(name, "/")
		return !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == top })
	})
}

func (c *checker) manifests(dir string, names []string) []*rule.File {
	var files []*rule.File
	for _, name := range names {
		file := c.read(path.Join(dir, name), part.MaxFileBytes)
		if file != nil && (name != plugin.PortableManifest || plugin.IsPortable(file)) {
			files = append(files, file)
		}
	}
	return files
}

// checkPlugin compares a folder's manifests with the first, which is the one that clients use. The entry may be nil.
func (c *checker) checkPlugin(dir string, e *verify.Entry) {
	names := c.manifestNames(dir)
	listed := c.listedVersions(e)
	if len(names) < 2 && len(listed) == 0 && !slices.Contains(names, plugin.ClaudeManifest) {
		return // nothing to compare, so nothing to read
	}
	log, files := rule.NewLog(), c.manifests(dir, names)
	for _, file := range files {
		compare(log, files[0], claim{file, file.Root}, "name", "version")
		if file.Name == path.Join(dir, plugin.ClaudeManifest) {
			c.checkClaudeManifest(log, file, dir, file == files[0])
		}
	}
	for _, entry := range listed {
		if len(files) > 0 {
			compare(log, files[0], entry, "version")
		}
	}
	for _, f := range log.Findings() {
		if e != nil {
			f.Entry = e.Name
		}
		c.findings = append(c.findings, f)
	}
}

// claim is a manifest or an entry, which may state a name and a version.
type claim struct {
	file   *rule.File
	object *jsondoc.Value
}

// listedVersions returns the entry if it states a version, or else its namesake in Claude Code's list if that does.
func (c *checker) listedVersions(e *verify.Entry) []claim {
	if e == nil {
		return nil
	}
	if e.JSON.Get("version") != nil {
		return []claim{{c.main, e.JSON}}
	}
	if entry := c.claudeEntry(e.Name); entry.Get("version") != nil && localPath(entry) == e.Target.Path {
		return []claim{{c.json(verify.ClaudeListFile), entry}}
	}
	return nil
}

func compare(log rule.Log, used *rule.File, other claim, keys ...string) {
	for _, key := range keys {
		if ours, theirs := used.Root.Get(key), other.object.Get(key); differ(ours, theirs) {
			log.Add(rule.ManifestsDisagree, other.file.Value(theirs), "the %s is %q here, but %q in %s", key, theirs.Text(), ours.Text(), used.Name)
		}
	}
}
