package gitfs

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/go-git/go-git/v6/plumbing"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
)

// maxLink is the longest target of a symlink, as on Linux.
const maxLink = 4096

// Tree is a folder of a commit. Names and modes are at hand; a file's content is
// fetched when first read, and until then its size is zero.
//
// No method follows a symlink: a path through one does not exist, and its content
// is its target. Modes are 0644, 0755, a folder's, a symlink's and, for a
// submodule, [fs.ModeIrregular]. A Tree is safe for concurrent use.
type Tree struct {
	*handle
	root  *pack.Entry
	owner bool
}

// handle is one Open, shared with the trees that Sub makes of it.
type handle struct {
	ctx     context.Context
	commit  pack.ID
	objects *objects
	splits  atomic.Int32
	close   func() error
}

// Private reports whether credentials or ssh were used to read the repository.
func (t *Tree) Private() bool { return t.objects.origin.Private() }

// Close ends the tree's fetches. Memory is freed with the repository's last tree.
// A tree from Sub needs no closing, and ends with the one that it came from.
func (t *Tree) Close() error {
	if !t.owner {
		return nil
	}
	return t.close()
}

func (t *Tree) find(op, name string) (*pack.Entry, error) {
	entry := t.root
	if name == "." {
		return entry, nil
	}
	for part := range strings.SplitSeq(name, "/") {
		found := false
		if entry.Folder != nil {
			entry, found = entry.Folder.Find(part)
		}
		if !found && fs.ValidPath(name) {
			return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
		}
		if !found {
			return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
		}
	}
	return entry, nil
}

func (t *Tree) findFolder(op, name string) (*pack.Entry, error) {
	entry, err := t.find(op, name)
	if err == nil && entry.Folder == nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: syscall.ENOTDIR}
	}
	return entry, err
}

// blob fetches a file if need be.
func (t *Tree) blob(op, name string, entry *pack.Entry) (object pack.Object, err error) {
	switch {
	case entry.Mode.IsDir():
		err = syscall.EISDIR
	case !hasBlob(entry):
		err = errors.New("is a submodule")
	default:
		err = t.load([]pack.ID{entry.ID})
	}
	if err == nil {
		object, err = t.objects.get(entry.ID)
	}
	if err == nil && object.Type != plumbing.BlobObject {
		err = errors.New("the repository's tree is malformed")
	}
	if err != nil {
		return object, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return object, nil
}

// Open implements [fs.FS].
func (t *Tree) Open(name string) (fs.File, error) {
	entry, err := t.find("open", name)
	if err != nil {
		return nil, err
	}
	if entry.Folder != nil {
		return &folder{info: t.info(entry), rest: t.list(entry)}, nil
	}
	object, err := t.blob("open", name, entry)
	if err != nil {
		return nil, err
	}
	content, err := object.Reader()
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &file{content, t.info(entry)}, nil
}

// ReadFile implements [fs.ReadFileFS].
func (t *Tree) ReadFile(name string) ([]byte, error) {
	entry, err := t.find("read", name)
	if err != nil {
		return nil, err
	}
	object, err := t.blob("read", name, entry)
	if err != nil {
		return nil, err
	}
	data, err := object.Bytes()
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, nil
}

// ReadLink implements [fs.ReadLinkFS].
func (t *Tree) ReadLink(name string) (string, error) {
	entry, err := t.find("readlink", name)
	if err != nil {
		return "", err
	}
	if entry.Mode.Type() != fs.ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	object, err := t.blob("readlink", name, entry)
	if err != nil {
		return "", err
	}
	if object.Size > maxLink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fault.New(ErrTooLarge, "its target is longer than %d bytes", maxLink)}
	}
	target, err := object.Bytes()
	return string(target), err
}

// ReadDir implements [fs.ReadDirFS].
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	entry, err := t.findFolder("readdir", name)
	if err != nil {
		return nil, err
	}
	return t.list(entry), nil
}

func (t *Tree) list(entry *pack.Entry) []fs.DirEntry {
	infos := make([]info, len(entry.Folder.Entries))
	list := make([]fs.DirEntry, len(infos))
	for i := range infos {
		infos[i] = t.info(&entry.Folder.Entries[i])
		list[i] = &infos[i]
	}
	return list
}

// Stat implements [fs.StatFS], and is the same as Lstat.
func (t *Tree) Stat(name string) (fs.FileInfo, error) { return t.Lstat(name) }

// Lstat implements [fs.ReadLinkFS].
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	entry, err := t.find("stat", name)
	if err != nil {
		return nil, err
	}
	return t.info(entry), nil
}

// Sub implements [fs.SubFS]. The result is a *Tree.
func (t *Tree) Sub(dir string) (fs.FS, error) {
	entry, err := t.findFolder("sub", dir)
	if err != nil {
		return nil, err
	}
	return &Tree{handle: t.handle, root: entry}, nil
}

// Hash is git's hash of a folder's tree.
func (t *Tree) Hash(dir string) (string, error) {
	entry, err := t.findFolder("hash", dir)
	if err != nil {
		return "", err
	}
	return entry.ID.String(), nil
}

func (t *Tree) info(entry *pack.Entry) info { return info{entry, t.objects.store} }
