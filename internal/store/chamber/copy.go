package chamber

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
)

// Limits bounds a copy. The host's limits on a zip are tighter; it sets none on a clone.
var Limits = tree.Limits{Entries: 50_000, Depth: tree.MaxDepth, Bytes: 256 << 20}

// heldManifest is what a newcomer's package.json is called until the id is clean.
const heldManifest = ".package.json.held"

type stagedCopy struct {
	folder  string
	receipt receipt
}

func (c *change) stageCopy(p Package) (*stagedCopy, error) {
	folder, err := c.Stage()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(c.copies(), 0o750), copyFiles(folder, p.Files)); err != nil {
		return nil, err
	}
	c.Path = filepath.Join(resolved(c.copies()), p.ID)
	text, errText := os.ReadFile(filepath.Join(folder, manifest.File))
	hash, err := tree.Hash(os.DirFS(folder), ".")
	if err = errors.Join(errText, err); err == nil && p.Origin.hostCanFollow() {
		err = os.CopyFS(filepath.Join(folder, ".git"), emptyClone(p.Origin))
	}
	return &stagedCopy{folder, receipt{receiptVersion, p.Origin, hashOf(text), hash}}, err
}

// copyFiles keeps the symlinks that stay inside the package. The host follows no other.
func copyFiles(folder string, files fs.FS) error {
	if err := tree.Copy(folder, withoutLinks{files}, Limits); err != nil {
		return err
	}
	return tree.Walk(files, ".", Limits, func(name string, entry fs.DirEntry) error {
		if !isLink(entry) {
			return nil
		}
		actual, _, err := tree.Resolve(files, name)
		if errors.Is(err, tree.ErrOutside) || errors.Is(err, tree.ErrLinkLoop) || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		target, errRel := filepath.Rel(filepath.Dir(name), actual)
		if err := errors.Join(err, errRel); err != nil {
			return err
		}
		return os.Symlink(target, filepath.Join(folder, name))
	})
}

func isLink(entry fs.DirEntry) bool { return entry.Type() == fs.ModeSymlink }

type withoutLinks struct{ fs.FS }

func (w withoutLinks) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(slices.Clone(entries), isLink), err
}

// emptyClone is all of .git that the host's update check needs: it fetches from origin inside the copy.
func emptyClone(o Origin) fs.FS {
	config := fmt.Sprintf("[core]\n\trepositoryformatversion = 0\n[remote \"origin\"]\n\turl = %q\n", source.Redact(o.Location))
	return fstest.MapFS{
		"HEAD": {Data: []byte("ref: refs/heads/main\n")}, "config": {Data: []byte(config)},
		"objects": {Mode: fs.ModeDir}, "refs": {Mode: fs.ModeDir},
	}
}

func (c *change) placeCopy(p Package, staged *stagedCopy) error {
	replacesCopy := slices.ContainsFunc(c.Gone, func(x Installed) bool { return x.Origin.Kind != Folder && resolved(x.Path) == c.Path })
	if !replacesCopy {
		if err := errors.Join(c.setAside(c.Path), c.Discard(c.receipt(p.ID))); err != nil {
			return err
		}
	}
	if !c.Renewed {
		if err := os.Rename(filepath.Join(staged.folder, manifest.File), filepath.Join(staged.folder, heldManifest)); err != nil {
			return err
		}
	}
	text, err := encode(staged.receipt)
	return errors.Join(err, c.Move(staged.folder, c.Path), c.put(c.receipt(p.ID), text, 0o600))
}
