package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"unicode/utf16"
)

// ErrNotRegular marks a symlink or special file where only files and folders may be.
var ErrNotRegular = errors.New("not a regular file or folder")

// Digest returns the fingerprint that Iva records for an installed plugin: it
// covers each file's path, content and execute bit.
func Digest(fsys fs.FS) (string, error) {
	type line struct {
		order []uint16 // Iva sorts paths as JavaScript does
		text  []byte
	}
	var lines []line
	read := budget{limit: MaxBytes}
	err := walkPlain(fsys, Widest, func(name string, mode fs.FileMode) error {
		if mode.IsDir() {
			return nil
		}
		content := sha256.New()
		_, err := read.copy(content, fsys, name)
		flag := '-'
		if IsExecutable(mode) {
			flag = 'x'
		}
		lines = append(lines, line{utf16.Encode([]rune(name)), fmt.Appendf(nil, "%s\x00%c\x00%x\n", name, flag, content.Sum(nil))})
		return err
	})
	if err != nil {
		return "", err
	}
	slices.SortFunc(lines, func(a, b line) int { return slices.Compare(a.order, b.order) })
	sum := sha256.New()
	for _, l := range lines {
		sum.Write(l.text)
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// walkPlain visits a tree that may hold only files and folders.
func walkPlain(fsys fs.FS, limits Limits, visit func(name string, mode fs.FileMode) error) error {
	return Walk(fsys, ".", limits, func(name string, entry fs.DirEntry) error {
		if entry.IsDir() || IsSubmodule(entry.Type()) {
			return visit(name, fs.ModeDir)
		}
		if !entry.Type().IsRegular() {
			return fmt.Errorf("%q is %w", name, ErrNotRegular)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(name, info.Mode())
	})
}
