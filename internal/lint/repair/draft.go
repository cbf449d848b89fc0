// Package repair edits a tree in memory, so that the result can be checked
// before any of it is shown or saved. An edit keeps every other byte.
package repair

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
)

// Draft is a tree with some files changed. It is never changed itself.
type Draft struct {
	base  fs.FS
	files map[string]*changed
}

type changed struct {
	before, after fstest.MapFile
}

// New returns a draft that changes nothing in base.
func New(base fs.FS) *Draft { return &Draft{base: base, files: map[string]*changed{}} }

// With returns the draft with the findings' fixes made, and the findings that it
// took. Of fixes that overlap it takes the first; check again for the others.
func (d *Draft) With(findings []verify.Finding) (*Draft, []verify.Finding, error) {
	next := &Draft{base: d.base, files: maps.Clone(d.files)}
	byFile := map[string][]verify.Finding{}
	for _, f := range findings {
		name := f.File
		if f.Fix.Executable != "" {
			name = f.Fix.Executable
		}
		byFile[name] = append(byFile[name], f)
	}
	var taken []verify.Finding
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		file, err := d.copyOf(name)
		if err != nil {
			return nil, nil, err
		}
		next.files[name] = file
		taken = append(taken, apply(&file.after, byFile[name])...)
	}
	return next, taken, nil
}

func (d *Draft) copyOf(name string) (*changed, error) {
	if file, found := d.files[name]; found {
		return &changed{file.before, file.after}, nil
	}
	info, err := fs.Lstat(d.base, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "repair", Path: name, Err: fs.ErrInvalid}
	}
	data, err := tree.ReadFile(d.base, name, tree.MaxBytes)
	file := fstest.MapFile{Data: data, Mode: info.Mode()}
	return &changed{file, file}, err
}

func apply(file *fstest.MapFile, findings []verify.Finding) (taken []verify.Finding) {
	slices.SortStableFunc(findings, func(a, b verify.Finding) int { return a.Fix.Start - b.Fix.Start })
	var text bytes.Buffer
	done, lastStart := 0, -1
	for _, f := range findings {
		switch fix := f.Fix; {
		case fix.Executable != "":
			file.Mode |= file.Mode & 0o444 >> 2 // whoever may read it
		case fix.Start < done || fix.Start == lastStart || fix.End > len(file.Data):
			continue
		default:
			text.Write(file.Data[done:fix.Start])
			text.WriteString(fix.Text)
			done, lastStart = fix.End, fix.Start
		}
		taken = append(taken, f)
	}
	file.Data = append(text.Bytes(), file.Data[done:]...)
	return taken
}

// Open implements [fs.FS].
func (d *Draft) Open(name string) (fs.File, error) {
	if file, found := d.files[name]; found {
		return fstest.MapFS{name: &file.after}.Open(name)
	}
	return d.base.Open(name)
}

// Lstat implements [fs.ReadLinkFS].
func (d *Draft) Lstat(name string) (fs.FileInfo, error) {
	if file, found := d.files[name]; found {
		return fstest.MapFS{name: &file.after}.Lstat(name)
	}
	return fs.Lstat(d.base, name)
}

// ReadLink implements [fs.ReadLinkFS].
func (d *Draft) ReadLink(name string) (string, error) { return fs.ReadLink(d.base, name) }

// ReadDir implements [fs.ReadDirFS].
func (d *Draft) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(d.base, dir)
	for i, entry := range entries {
		if name := path.Join(dir, entry.Name()); d.files[name] != nil {
			info, err := d.Lstat(name)
			if err != nil {
				return nil, err
			}
			entries[i] = fs.FileInfoToDirEntry(info)
		}
	}
	return entries, err
}

// Prefetch implements [tree.Lazy].
func (d *Draft) Prefetch(names []string) error { return tree.Prefetch(d.base, names) }

// Fill implements [tree.Lazy].
func (d *Draft) Fill(dirs []string, limit int64) ([]string, error) {
	if lazy, ok := d.base.(tree.Lazy); ok {
		return lazy.Fill(dirs, limit)
	}
	return nil, nil
}
