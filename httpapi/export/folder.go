package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

// A web server must be able to read what we write. The umask still applies.
const (
	fileMode   = 0o644
	folderMode = 0o755
)

// ErrTaken marks a path that holds something that is not ours. Nothing is then changed.
var ErrTaken = errors.New("is in the way; move it, or export to another folder")

// folder is an export's folder, locked, with the files staged so far.
type folder struct {
	root *os.Root
	lock io.Closer
	old  manifest
	// plain holds the folders that are known to be no symlinks.
	plain sync.Map

	mu sync.Mutex
	// wanted holds the hash of every file of the new export, and staged those that differ on disk.
	wanted map[string]string
	staged []string
}

func openFolder(ctx context.Context, dir string, waiting func()) (_ *folder, err error) {
	if err := os.MkdirAll(dir, folderMode); err != nil {
		return nil, err
	}
	f := &folder{wanted: map[string]string{}}
	if f.lock, err = lock(ctx, dir, waiting); err != nil {
		return nil, err
	}
	if f.root, err = os.OpenRoot(dir); err != nil {
		return nil, errors.Join(err, f.lock.Close())
	}
	if f.old, err = f.readManifest(); err != nil {
		return nil, errors.Join(err, f.root.Close(), f.lock.Close())
	}
	// What a killed export staged is of no use.
	if err := errors.Join(f.root.RemoveAll(stagingFolder), f.root.MkdirAll(stagingFolder, folderMode)); err != nil {
		return nil, errors.Join(err, f.root.Close(), f.lock.Close())
	}
	return f, nil
}

func lock(ctx context.Context, dir string, waiting func()) (io.Closer, error) {
	return durable.Lock(ctx, dir, func(time.Duration) error {
		if waiting != nil {
			waiting()
			waiting = nil
		}
		return nil
	})
}

func (f *folder) close() error {
	err := f.root.RemoveAll(stagingFolder)
	f.prune(stateFolder)
	return errors.Join(err, f.root.Close(), f.lock.Close())
}

// prune removes a folder and its parents, as far as they are empty.
func (f *folder) prune(dir string) {
	for dir != "." && f.root.Remove(dir) == nil {
		dir = path.Dir(dir)
	}
}

// read refuses all but a regular file in real folders. The root only stops links that lead out of it.
func (f *folder) read(name string) ([]byte, error) {
	if err := f.checkFolder(path.Dir(name)); err != nil {
		return nil, err
	}
	if err := f.checkType(name, 0); err != nil {
		return nil, err
	}
	return f.root.ReadFile(name)
}

func (f *folder) checkFolder(dir string) error {
	if _, known := f.plain.Load(dir); known || dir == "." {
		return nil
	}
	err := f.checkFolder(path.Dir(dir))
	if err == nil {
		err = f.checkType(dir, fs.ModeDir)
	}
	if err == nil {
		f.plain.Store(dir, true)
	}
	return err
}

func (f *folder) checkType(name string, want fs.FileMode) error {
	info, err := f.root.Lstat(name)
	switch {
	case err != nil || info.Mode().Type() == want:
		return err
	case info.Mode().Type() == fs.ModeSymlink:
		return fmt.Errorf("the symlink %s %w", name, ErrTaken)
	}
	return fmt.Errorf("%s, which no export wrote, %w", name, ErrTaken)
}

// put stages a file unless the folder has it already. It is safe for concurrent use.
func (f *folder) put(name string, data []byte) error {
	current, err := f.read(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case bytes.Equal(current, data):
		f.want(name, hashOf(data), false)
		return nil
	case !f.old.owns(name, current):
		return fmt.Errorf("%s, which no export wrote as it is now, %w", name, ErrTaken)
	}
	if !f.want(name, hashOf(data), true) {
		return nil
	}
	return f.root.WriteFile(stagedPath(name), data, fileMode)
}

// putUnlessTaken puts an empty file where only its presence matters.
func (f *folder) putUnlessTaken(name string) error {
	if err := f.put(name, nil); !errors.Is(err, ErrTaken) {
		return err
	}
	return nil
}

// want reports whether the file is new to this export, as two equal shards are not.
func (f *folder) want(name, hash string, changed bool) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, again := f.wanted[name]
	if f.wanted[name] = hash; changed && !again {
		f.staged = append(f.staged, name)
	}
	return !again
}

func stagedPath(name string) string { return stagingFolder + "/" + hashOf([]byte(name)) }
