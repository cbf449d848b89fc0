package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

// Base is a target as it was at another commit.
type Base struct {
	*Target
	Commit string
}

// At opens the target at ref. A work tree is taken from where its history left ref;
// a ref that the clone lacks is read from its origin, and nothing is written.
func (t *Target) At(ctx context.Context, git *gitfs.Session, ref string) (*Base, error) {
	switch {
	case t.Source.URL != "":
		return t.read(ctx, git, t.Source.URL, ref, cmp.Or(t.Source.Dir, "."))
	case t.Repository == nil:
		return nil, errors.Join(errors.New("only a git work tree or a git source has earlier commits"), t.GitErr)
	}
	commit, err := t.Repository.ForkPoint(ctx, ref), errors.New("this clone does not have it")
	if commit != "" {
		var base *Base
		if base, err = t.read(ctx, git, t.Repository.Root, commit, t.Repository.Dir); err == nil {
			return base, nil
		}
	}
	if t.Origin == "" {
		return nil, err
	}
	if name := strings.TrimPrefix(ref, "origin/"); commit != "" || source.ValidRef(name) {
		base, remoteErr := t.read(ctx, git, t.Origin, cmp.Or(commit, name), t.Repository.Dir)
		if remoteErr == nil {
			return base, nil
		}
		err = fmt.Errorf("%w, and origin did not give it: %w", err, remoteErr)
	}
	return nil, fmt.Errorf("%w\nfetch it with: %s", err, fetchCommand(ref))
}

func fetchCommand(ref string) string {
	name := strings.TrimPrefix(ref, "origin/")
	switch {
	case source.IsCommit(name):
		return "git fetch origin " + name
	case strings.HasPrefix(name, "refs/tags/"):
		return "git fetch origin " + term.Quote(name+":"+name)
	case !source.ValidRef(name):
		return "git fetch --unshallow origin"
	}
	return "git fetch origin " + term.Quote(name+":refs/remotes/origin/"+name)
}

func (t *Target) read(ctx context.Context, git *gitfs.Session, url, ref, dir string) (*Base, error) {
	remote := gitfs.Remote{URL: url}
	revision, err := git.Resolve(ctx, remote, ref)
	if err != nil {
		return nil, err
	}
	root, err := git.Open(ctx, remote, revision.Commit)
	if err != nil {
		return nil, err
	}
	files, err := root.Sub(dir)
	if errors.Is(err, fs.ErrNotExist) {
		files, err = fstest.MapFS{}, nil // the folder is new
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	base := &Base{Target: t.WithFiles(files), Commit: revision.Commit}
	base.Closer = root
	return base, nil
}
