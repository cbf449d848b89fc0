package local

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-git/go-billy/v6/osfs"
	"github.com/go-git/go-git/v6/plumbing"
	"github.com/go-git/go-git/v6/plumbing/cache"
	"github.com/go-git/go-git/v6/storage/filesystem"
	"github.com/go-git/go-git/v6/storage/filesystem/dotgit"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/protocol"
)

const (
	// maxIndirection bounds a chain of symbolic refs or of tags.
	maxIndirection = 16
	deltaCache     = 8 * cache.MiByte
)

// Repository copies objects from disk to a store, under the limits of a fetch.
// It holds no file open between calls, and is safe for concurrent use.
type Repository struct{ Layout }

// Private is false: the disk needs no credentials.
func (Repository) Private() bool { return false }

// reader is one call's view of the repository.
type reader struct {
	refs    *dotgit.DotGit
	objects *filesystem.ObjectStorage
	quota   *pack.Quota
}

func (r Repository) read(limit int64, use func(reader) error) error {
	dir := dotgit.New(osfs.New(r.CommonDir, osfs.WithBoundOS()))
	objects := filesystem.NewObjectStorageWithOptions(dir, cache.NewObjectLRU(deltaCache), filesystem.Options{LargeObjectThreshold: 1 << 20})
	defer func() { _ = objects.Close() }()
	return use(reader{dir, objects, pack.NewQuota(limit)})
}

// Refs finds those of the named refs that exist, with tags peeled.
func (r Repository) Refs(_ context.Context, names []string) (map[string]pack.ID, error) {
	refs := map[string]pack.ID{}
	return refs, r.read(0, func(from reader) error {
		for _, name := range names {
			hash, err := r.resolve(from, name)
			if errors.Is(err, plumbing.ErrReferenceNotFound) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
				continue
			}
			if err != nil {
				return unreadable(err)
			}
			if refs[name], err = from.peel(hash); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r Repository) resolve(from reader, name string) (plumbing.Hash, error) {
	// A linked worktree has a HEAD of its own.
	ref := plumbing.NewSymbolicReference(plumbing.HEAD, plumbing.ReferenceName(name))
	if name == "HEAD" {
		ref = plumbing.NewReferenceFromStrings(name, firstLine(filepath.Join(r.GitDir, name)))
	}
	for range maxIndirection {
		if ref.Type() == plumbing.HashReference {
			return ref.Hash(), nil
		}
		if !strings.HasPrefix(ref.Target().String(), "refs/") {
			break
		}
		var err error
		if ref, err = from.refs.Ref(ref.Target()); err != nil {
			return plumbing.ZeroHash, err
		}
	}
	return plumbing.ZeroHash, plumbing.ErrReferenceNotFound
}

func (r reader) peel(hash plumbing.Hash) (pack.ID, error) {
	id, ok := pack.ParseID(hash.String())
	if !ok {
		return id, protocol.ErrSHA256
	}
	tags := pack.NewStore(new(pack.Budget))
	defer func() { _ = tags.Close() }()
	r.quota = pack.NewQuota(pack.MaxObject)
	for range maxIndirection {
		object, err := r.copy(tags, id)
		if err != nil || object.Type != plumbing.TagObject {
			return id, err
		}
		if id, err = object.Target(); err != nil {
			return id, err
		}
	}
	return id, nil
}

// FetchCommit stores a commit and its trees.
func (r Repository) FetchCommit(ctx context.Context, store *pack.Store, commit pack.ID, _ bool) error {
	return r.read(pack.MaxBytes, func(from reader) error {
		if errors.Is(from.objects.HasEncodedObject(commit.Hash()), plumbing.ErrObjectNotFound) {
			return fault.New(fault.ErrNotFound, "the repository has no commit %s", commit)
		}
		_, err := new(pack.Forest).Root(func(id pack.ID) (pack.Object, error) {
			if ctx.Err() != nil {
				return pack.Object{}, context.Cause(ctx)
			}
			return from.copy(store, id)
		}, commit)
		return err
	})
}

// FetchBlobs stores files, and gives up past limit bytes.
func (r Repository) FetchBlobs(ctx context.Context, store *pack.Store, ids []pack.ID, limit int64) error {
	return r.read(limit, func(from reader) error {
		for _, id := range ids {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if _, err := from.copy(store, id); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r reader) copy(store *pack.Store, id pack.ID) (pack.Object, error) {
	if object, ok := store.Get(id); ok {
		return object, nil
	}
	// The size comes first, since go-git builds a delta's whole result to open it.
	size, err := r.objects.EncodedObjectSize(id.Hash())
	if err != nil {
		return pack.Object{}, unreadable(err)
	}
	if size > pack.MaxObject {
		store.AddOversize(id, size)
	} else if err := r.load(store, id); err != nil {
		return pack.Object{}, err
	}
	object, ok := store.Get(id)
	if !ok {
		return object, fmt.Errorf("the repository's object %s is damaged", id)
	}
	return object, nil
}

func (r reader) load(store *pack.Store, id pack.ID) error {
	object, err := r.objects.EncodedObject(plumbing.AnyObject, id.Hash())
	if err != nil {
		return unreadable(err)
	}
	if err := r.quota.Charge(object.Type(), object.Size()); err != nil {
		return err
	}
	content, err := object.Reader()
	if err != nil {
		return unreadable(err)
	}
	defer func() { _ = content.Close() }()
	_, err = store.Add(object.Type(), object.Size(), content)
	return err
}

// unreadable does not wrap: a missing part of .git is no missing file of the tree.
func unreadable(err error) error {
	return fmt.Errorf("the repository on disk cannot be read: %s", fault.Quote(err.Error()))
}
