package tree

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git names objects by SHA-1
	"encoding/hex"
	"fmt"
	"hash"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Hash returns the git tree hash of dir, so that a folder, a commit and a zip
// with the same files have one identity. As in git, empty folders and special
// files do not count.
func Hash(fsys fs.FS, dir string) (string, error) {
	if known, ok := fsys.(interface{ Hash(string) (string, error) }); ok {
		return known.Hash(dir)
	}
	h := hasher{fsys: fsys, read: budget{limit: MaxBytes}, children: map[string][]fs.DirEntry{}}
	err := Walk(fsys, dir, Widest, func(name string, entry fs.DirEntry) error {
		parent := path.Join(dir, path.Dir(name))
		h.children[parent] = append(h.children[parent], entry)
		return nil
	})
	if err != nil {
		return "", err
	}
	body, err := h.treeBody(dir)
	return hex.EncodeToString(objectID("tree", body)), err
}

type hasher struct {
	fsys     fs.FS
	read     budget
	children map[string][]fs.DirEntry
}

func (h *hasher) treeBody(dir string) ([]byte, error) {
	entries := h.children[dir]
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(gitOrder(a), gitOrder(b)) })
	var body bytes.Buffer
	for _, entry := range entries {
		mode, id, err := h.object(path.Join(dir, entry.Name()), entry)
		if err != nil {
			return nil, err
		}
		if mode != "" {
			fmt.Fprintf(&body, "%s %s\x00%s", mode, entry.Name(), id)
		}
	}
	return body.Bytes(), nil
}

func gitOrder(entry fs.DirEntry) string {
	if entry.IsDir() {
		return entry.Name() + "/"
	}
	return entry.Name()
}

// object returns an empty mode for what git does not store.
func (h *hasher) object(name string, entry fs.DirEntry) (mode string, id []byte, err error) {
	switch entry.Type() {
	case fs.ModeDir:
		body, err := h.treeBody(name)
		if len(body) == 0 {
			return "", nil, err
		}
		return "40000", objectID("tree", body), nil
	case fs.ModeSymlink:
		target, err := fs.ReadLink(h.fsys, name)
		return "120000", objectID("blob", []byte(target)), err
	case fs.ModeIrregular:
		return submoduleObject(entry)
	case 0:
		return h.blob(name, entry)
	}
	return "", nil, nil
}

// submoduleObject counts a submodule where the tree knows its commit.
func submoduleObject(entry fs.DirEntry) (mode string, id []byte, err error) {
	info, err := entry.Info()
	if known, ok := info.(interface{ Commit() string }); ok {
		id, err = hex.DecodeString(known.Commit())
		return "160000", id, err
	}
	return "", nil, err
}

func (h *hasher) blob(name string, entry fs.DirEntry) (mode string, id []byte, err error) {
	info, err := entry.Info()
	if err != nil {
		return "", nil, err
	}
	sum := newObject("blob", info.Size())
	size, err := h.read.copy(sum, h.fsys, name)
	if err == nil && size != info.Size() {
		err = fmt.Errorf("%q changed while it was being read", name)
	}
	if IsExecutable(info.Mode()) {
		return "100755", sum.Sum(nil), err
	}
	return "100644", sum.Sum(nil), err
}

func newObject(kind string, size int64) hash.Hash {
	sum := sha1.New() //nolint:gosec // git names objects by SHA-1
	sum.Write(fmt.Appendf(nil, "%s %d\x00", kind, size))
	return sum
}

func objectID(kind string, body []byte) []byte {
	sum := newObject(kind, int64(len(body)))
	sum.Write(body)
	return sum.Sum(nil)
}
