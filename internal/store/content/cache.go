// Package content keeps plugins' files, so that what was listed installs offline.
//
// A tree is one compressed archive, named by the git hash of its files and checked
// against that on every use. So nothing is synced or locked: a torn or altered
// archive counts as absent. Small pointer files give a tree other keys.
package content

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"

	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
)

const (
	archiveSuffix = ".v1.tar.zst"
	pointerSuffix = ".v1.ref"
	window        = 1 << 20
)

// ErrDamaged means that an archive does not hold the files that its name promises.
var ErrDamaged = errors.New("the cached files are damaged")

// Cache is the path of the cache's folder.
type Cache string

// PlaceKey is the key of a source's folder at a commit.
func PlaceKey(src source.Source, commit string) string {
	return fmt.Sprintf("%.20x", sha256.Sum256([]byte(src.At(src.Dir, commit).Key())))
}

// isKey keeps text from a list or a damaged pointer out of paths.
func isKey(key string) bool { return source.IsCommit(key) }

func (c Cache) path(key, suffix string) string { return filepath.Join(string(c), key+suffix) }

// Resolve returns the hash of the archive that a key leads to, whether or not that exists.
func (c Cache) Resolve(key string) string {
	if !isKey(key) {
		return ""
	}
	if hash, err := os.ReadFile(c.path(key, pointerSuffix)); err == nil && isKey(string(hash)) {
		return string(hash)
	}
	return key
}

// Has reports whether there is an archive under a key, without verifying it.
func (c Cache) Has(key string) bool {
	_, err := os.Stat(c.path(c.Resolve(key), archiveSuffix))
	return err == nil
}

// Get returns the verified files under a key. The error is [fs.ErrNotExist] or [ErrDamaged] if there are none.
func (c Cache) Get(key string) (fstest.MapFS, error) {
	hash := c.Resolve(key)
	file, err := os.Open(c.path(hash, archiveSuffix))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	plain, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
	if err != nil {
		return nil, err
	}
	defer plain.Close()
	files, err := unpack(plain)
	if err != nil {
		return nil, ErrDamaged
	}
	if actual, err := tree.Hash(files, "."); err != nil || actual != hash {
		return nil, ErrDamaged
	}
	return files, nil
}

// One encoder serves all, as each has tables that cost more to set up than a plugin does to compress.
var encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window),
		zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
})

// Put keeps files under their tree hash in git. A tree with submodules hashes
// otherwise without them, and gets a pointer.
func (c Cache) Put(gitHash string, files fs.FS) error {
	loaded, err := Load(files)
	if err != nil {
		return err
	}
	hash, err := tree.Hash(loaded, ".")
	if err != nil {
		return err
	}
	var plain bytes.Buffer
	compressor, err := encoder()
	if err = errors.Join(err, pack(&plain, loaded)); err != nil {
		return err
	}
	if err := c.write(c.path(hash, archiveSuffix), compressor.EncodeAll(plain.Bytes(), nil)); err != nil {
		return err
	}
	return c.point(gitHash, hash)
}

// Link makes key lead to the same files as a tree hash.
func (c Cache) Link(key, gitHash string) error { return c.point(key, c.Resolve(gitHash)) }

func (c Cache) point(key, hash string) error {
	if !isKey(key) || c.Resolve(key) == hash {
		return nil
	}
	return c.write(c.path(key, pointerSuffix), []byte(hash))
}

// write renames, so that a reader at the same moment finds no half.
func (c Cache) write(path string, data []byte) error {
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(string(c), ".tmp-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

// Archive is one cached tree.
type Archive struct {
	Tree    string `json:"tree"`
	Bytes   int64  `json:"bytes"`
	Damaged bool   `json:"damaged"`
}

// Archives verifies every archive, and returns them all.
func (c Cache) Archives() ([]Archive, error) {
	entries, err := c.entries()
	var archives []Archive
	for _, entry := range entries {
		hash, isArchive := strings.CutSuffix(entry.Name(), archiveSuffix)
		if info, err := entry.Info(); isArchive && err == nil {
			_, err := c.Get(hash)
			archives = append(archives, Archive{Tree: hash, Bytes: info.Size(), Damaged: err != nil})
		}
	}
	return archives, err
}

// Retain removes all but the archives of these hashes and the pointers to them.
func (c Cache) Retain(hashes []string) error {
	entries, err := c.entries()
	for _, entry := range entries {
		key, _, _ := strings.Cut(entry.Name(), ".")
		if !slices.Contains(hashes, c.Resolve(key)) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(string(c), entry.Name())))
		}
	}
	return err
}

func (c Cache) entries() ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(string(c))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}
