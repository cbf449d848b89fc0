// Package target opens what is to be linted, be it a folder, a zip or a git
// source, as one kind of tree, so that all give the same report.
package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/lint/worktree"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
)

// Target is a tree to lint.
type Target struct {
	FS fs.FS
	// Source is what the guards on the list's entries count from.
	Source source.Source
	// Folder is where the files are on disk; empty for a zip or a commit.
	Folder string
	// Repository and View are set for a folder whose files git can list.
	Repository *worktree.Repository
	View       *worktree.View
	// Origin is the URL of the repository that users get the files from, if known. It may hold credentials.
	Origin string
	// Zip is the archive itself, if the target is one. Unsafe tells that FS is empty because it could not be opened.
	Zip    *io.SectionReader
	Unsafe bool
	// GitErr says why a work tree had to be read as a plain folder.
	GitErr error
	io.Closer
}

// Open opens a folder, a zip or a git source. The path of a list or a manifest
// stands for its folder, and no name at all for what is around the working folder.
func Open(ctx context.Context, git *gitfs.Session, name string) (*Target, error) {
	if name == "" {
		folder, err := around()
		if err != nil {
			return nil, err
		}
		return openFolder(ctx, folder)
	}
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return openFolder(ctx, name)
	case err == nil:
		return openFile(ctx, name, info)
	case !strings.Contains(name, ":") && (!strings.Contains(name, "/") || isZipName(name) || strings.HasSuffix(name, ".json")):
		return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	src, err := source.Parse(name)
	if err != nil {
		return nil, err
	}
	if src.Folder != "" {
		return openFolder(ctx, src.Folder)
	}
	files, err := indexer.Open(ctx, git, src)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", src, err)
	}
	return &Target{FS: files.FS, Source: src, Origin: src.URL, Closer: files}, nil
}

func openFile(ctx context.Context, name string, info fs.FileInfo) (*Target, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if folder, found := folderOf(name); found {
		return openFolder(ctx, folder)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a folder or a zip", name)
	}
	return openZip(name, info.Size())
}

func openFolder(ctx context.Context, folder string) (*Target, error) {
	folder, err := realPath(folder)
	if err != nil {
		return nil, err
	}
	disk, err := tree.OpenFolder(folder)
	if err != nil {
		return nil, err
	}
	t := &Target{FS: disk, Source: source.Source{Folder: folder}, Folder: folder, Closer: disk}
	if repository := worktree.Find(folder); repository != nil {
		t.viewThrough(ctx, repository, disk)
	}
	return t, nil
}

func (t *Target) viewThrough(ctx context.Context, repository *worktree.Repository, disk *tree.Folder) {
	origin := make(chan string, 1)
	go func() { origin <- repository.Origin(ctx) }()
	view, err := repository.View(ctx, disk)
	switch url := <-origin; {
	case err == nil:
		t.FS, t.Repository, t.View, t.Origin = view, repository, view, url
		t.Closer = closers{view, disk}
	case !errors.Is(err, worktree.ErrIgnored): // an ignored folder that is linted by name is a build's output
		t.GitErr = err
	}
}

type closers []io.Closer

func (all closers) Close() (err error) {
	for _, closer := range all {
		err = errors.Join(err, closer.Close())
	}
	return err
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// WithFiles returns the same target holding other files, such as an earlier commit's. It needs no closing.
func (t *Target) WithFiles(files fs.FS) *Target {
	return &Target{FS: files, Source: t.Source, Origin: t.Origin, Zip: t.Zip, Unsafe: t.Unsafe}
}

// Paths returns the way to the target's root from the working folder, and from the
// top of its repository or else the working folder. Both are empty off the disk.
func (t *Target) Paths() (fromHere, fromTop string) {
	if t.Folder == "" {
		return "", ""
	}
	fromHere = t.Folder
	if here, err := realPath("."); err == nil {
		below, _ := filepath.Rel(here, t.Folder) // both are absolute
		if filepath.IsLocal(below) || strings.HasPrefix(here, t.Folder+"/") {
			fromHere = below
		}
	}
	switch repository := worktree.Find(t.Folder); {
	case repository != nil:
		return fromHere, repository.Dir
	case filepath.IsLocal(fromHere):
		return fromHere, fromHere
	}
	return fromHere, "."
}
