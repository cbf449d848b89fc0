package indexer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

// Files is the folder that a source names, on disk or at one commit.
type Files struct {
	FS fs.FS
	// Commit is empty for a folder read from disk.
	Commit  string
	Private bool
	io.Closer
	// abridged is set when some files lack their content, so that FS has no true hash.
	abridged bool
}

// Open reads a source as it is now: a folder from disk, a repository at its ref.
func Open(ctx context.Context, git *gitfs.Session, src source.Source) (*Files, error) {
	if src.Folder != "" {
		return openFolder(src.Folder)
	}
	remote := gitfs.Remote{URL: src.URL}
	revision, err := git.Resolve(ctx, remote, src.Ref)
	if err != nil {
		return nil, err
	}
	return openCommit(ctx, git, remote, revision, src.Dir)
}

func openFolder(path string) (*Files, error) {
	folder, err := tree.OpenFolder(path)
	if info, statErr := os.Stat(path); err != nil && statErr == nil && !info.IsDir() {
		return nil, fmt.Errorf("this is a file, and a list is named by its top folder: %w", verify.ErrNoList)
	}
	if err != nil {
		return nil, err
	}
	return &Files{FS: folder, Closer: folder}, nil
}

func openCommit(ctx context.Context, git *gitfs.Session, remote gitfs.Remote, revision gitfs.Revision, dir string) (*Files, error) {
	root, err := git.Open(ctx, remote, revision.Commit)
	if err != nil {
		return nil, err
	}
	files, err := root.Sub(cmp.Or(dir, "."))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the repository has no folder %q: %w", dir, err), root.Close())
	}
	return &Files{FS: files, Commit: revision.Commit, Private: revision.Private || root.Private(), Closer: root}, nil
}

// A repository within both bounds has its metadata fetched along with its list,
// which saves a round trip at the risk of a few files that no entry needs.
const (
	smallTreeEntries  = 2000
	smallTreeMetadata = 48
)

func prefetchIfSmall(files fs.FS) error {
	var names []string
	err := tree.Walk(files, ".", tree.Limits{Entries: smallTreeEntries, Depth: tree.MaxDepth}, func(name string, entry fs.DirEntry) error {
		if !entry.IsDir() && (verify.IsMetadata(name) || plugin.IsOwnPackage(files, name)) {
			names = append(names, name)
		}
		if len(names) > smallTreeMetadata {
			return tree.ErrLimit
		}
		return nil
	})
	if errors.Is(err, tree.ErrLimit) {
		return nil
	}
	return cmp.Or(err, tree.Prefetch(files, names))
}
