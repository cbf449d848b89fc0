package target

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/lint/worktree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

// Manifests are the files that make a folder a lone plugin, the most specific first.
var Manifests = []string{plugin.CodexManifest, plugin.ClaudeManifest, plugin.CursorManifest, plugin.PortableManifest}

// Markers are the files by which the root of a target is known, in groups. A list outranks the packages inside it.
var Markers = [][]string{verify.ListFiles, Manifests, {manifest.File}}

// Holds reports whether any of the names is in fsys.
func Holds(fsys fs.FS, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := fs.Lstat(fsys, name)
		return err == nil
	})
}

// around returns the nearest list at or above the working folder, or else the nearest package.
func around() (string, error) {
	here, err := realPath(".")
	if err != nil {
		return "", err
	}
	folders := upFrom(here)
	for _, names := range Markers {
		if i := slices.IndexFunc(folders, func(folder string) bool { return Holds(os.DirFS(folder), names) }); i >= 0 {
			return folders[i], nil
		}
	}
	return here, nil
}

// upFrom stops at the top of the repository, and short of the home folder, where Codex keeps a personal list.
func upFrom(folder string) []string {
	top := ""
	if repository := worktree.Find(folder); repository != nil {
		top = repository.Root
	}
	home, _ := realPath(os.Getenv("HOME")) // without a home there is nothing to stop short of
	folders := []string{folder}
	for parent := filepath.Dir(folder); folder != top && parent != folder && parent != home; parent = filepath.Dir(folder) {
		folder = parent
		folders = append(folders, folder)
	}
	return folders
}

// folderOf returns the root that a list or manifest, given by its absolute path, belongs to.
func folderOf(file string) (string, bool) {
	for _, name := range slices.Concat(Markers...) {
		if folder, found := strings.CutSuffix(file, "/"+name); found {
			return folder + "/", true
		}
	}
	return "", false
}
