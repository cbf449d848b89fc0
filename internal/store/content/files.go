package content

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

// Load reads a plugin into memory, within Iva's limits, so that it can no longer
// change. Symlinks and submodules stay what they are, for the verifier to see.
func Load(files fs.FS) (fstest.MapFS, error) {
	if loaded, ok := files.(fstest.MapFS); ok {
		return loaded, nil
	}
	if err := fill(files); err != nil {
		return nil, err
	}
	loaded, room := fstest.MapFS{}, int64(plugin.MaxBytes)
	err := tree.Walk(files, ".", plugin.Limits, func(name string, entry fs.DirEntry) error {
		file, err := loadFile(files, name, entry, room)
		if err == nil {
			loaded[name], room = file, room-int64(len(file.Data))
		}
		return err
	})
	return loaded, err
}

// fill fetches a lazy tree's files in one request.
func fill(files fs.FS) error {
	lazy, ok := files.(tree.Lazy)
	if !ok {
		return nil
	}
	if err := tree.Walk(files, ".", plugin.Limits, func(string, fs.DirEntry) error { return nil }); err != nil {
		return err
	}
	heavy, err := lazy.Fill([]string{"."}, plugin.MaxBytes)
	if len(heavy) > 0 {
		return plugin.ErrTooHeavy
	}
	return err
}

func loadFile(files fs.FS, name string, entry fs.DirEntry, room int64) (*fstest.MapFile, error) {
	if entry.Type() == fs.ModeSymlink {
		target, err := fs.ReadLink(files, name)
		return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}, err
	}
	if !entry.Type().IsRegular() {
		return &fstest.MapFile{Mode: entry.Type()}, nil
	}
	return plugin.ReadFile(files, name, room)
}

// kinds gives each type of file its tar flag. A submodule has none, and borrows the pipe's.
var kinds = map[byte]fs.FileMode{tar.TypeReg: 0, tar.TypeDir: fs.ModeDir, tar.TypeSymlink: fs.ModeSymlink, tar.TypeFifo: fs.ModeIrregular}

func pack(out io.Writer, files fstest.MapFS) error {
	archive := tar.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		header, data := &tar.Header{Name: name, Mode: int64(file.Mode.Perm())}, file.Data
		for flag, kind := range kinds {
			if kind == file.Mode.Type() {
				header.Typeflag = flag
			}
		}
		if header.Typeflag == tar.TypeSymlink {
			header.Linkname, data = string(data), nil
		}
		header.Size = int64(len(data))
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(data); err != nil {
			return err
		}
	}
	return archive.Close()
}

func unpack(in io.Reader) (fstest.MapFS, error) {
	// Headers take room too.
	archive, files := tar.NewReader(io.LimitReader(in, 2*plugin.MaxBytes)), fstest.MapFS{}
	for len(files) <= plugin.MaxEntries {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if !fs.ValidPath(header.Name) || header.Name == "." || header.Size > plugin.MaxBytes {
			return nil, tar.ErrHeader
		}
		data := make([]byte, header.Size)
		if _, err := io.ReadFull(archive, data); err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeSymlink {
			data = []byte(header.Linkname)
		}
		files[header.Name] = &fstest.MapFile{Mode: kinds[header.Typeflag] | fs.FileMode(header.Mode).Perm(), Data: data}
	}
	return nil, tree.ErrLimit
}
