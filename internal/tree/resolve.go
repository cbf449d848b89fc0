package tree

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"
)

// MaxLinks is how many symlinks one name may pass through.
const MaxLinks = 40

// MaxFileName is the longest name, in bytes, that a disk gives one file or folder.
const MaxFileName = 255

const longestPath = 4096

// Why a name does not resolve, besides [fs.ErrNotExist].
var (
	ErrOutside  = errors.New("a symlink leads outside the tree")
	ErrLinkLoop = errors.New("symlinks form a loop")
)

// Resolve returns name with every symlink followed, and the type of what is there.
// It never looks outside fsys.
func Resolve(fsys fs.FS, name string) (string, fs.FileMode, error) {
	if path.IsAbs(name) {
		return "", 0, ErrOutside
	}
	at, mode, links := ".", fs.ModeDir, 0
	for rest := name; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		if !mode.IsDir() || len(part) > MaxFileName || !utf8.ValidString(part) || strings.ContainsRune(part, 0) {
			return "", 0, fs.ErrNotExist
		}
		if part == ".." && at == "." {
			return "", 0, ErrOutside
		}
		next := path.Join(at, part)
		info, err := fs.Lstat(fsys, next)
		if err != nil {
			return "", 0, err
		}
		if info.Mode().Type() != fs.ModeSymlink {
			at, mode = next, info.Mode().Type()
			continue
		}
		if links++; links > MaxLinks {
			return "", 0, ErrLinkLoop
		}
		target, err := linkTarget(fsys, next)
		if err != nil {
			return "", 0, err
		}
		rest = target + "/" + rest
	}
	return at, mode, nil
}

func linkTarget(fsys fs.FS, name string) (string, error) {
	target, err := fs.ReadLink(fsys, name)
	switch {
	case err != nil:
		return "", err
	case path.IsAbs(target):
		return "", ErrOutside
	case target == "" || len(target) > longestPath:
		return "", fs.ErrNotExist
	}
	return strings.TrimRight(target, "/"), nil
}
