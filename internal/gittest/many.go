package gittest

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Repos makes many new repositories, by name, of one commit each. They share their objects,
// which costs two runs of git in all.
func (h *Host) Repos(trees map[string]Files) {
	h.t.Helper()
	pool, names := h.t.TempDir(), slices.Sorted(maps.Keys(trees))
	Git(h.t, pool, "init", "--quiet", "--bare", "--template=")
	var stream strings.Builder
	for _, name := range names {
		stream.WriteString("reset refs/heads/main\n")
		writeCommit(&stream, "refs/heads/main", "", trees[name])
	}
	for i, commit := range strings.Fields(fastImport(h.t, pool, stream.String())) {
		Files{
			"HEAD":            "ref: refs/heads/main\n",
			"refs/heads/main": commit + "\n",
			"objects":         Symlink(filepath.Join(pool, "objects")),
		}.WriteInto(h.t, h.gitDir(repoName(names[i])))
	}
}
