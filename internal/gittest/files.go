package gittest

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// Files is a tree: contents by slash-separated path. A value is a plain file's text,
// or one of Executable, Symlink, Submodule and Deleted.
type Files map[string]string

// A special value is modeMark, one of git's modes, and the content.
const (
	modeMark       = "\x00gittest mode "
	modePlain      = "100644"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
	modeDeleted    = "000000"
)

// Deleted takes a file or folder away in Commit and WriteInto.
const Deleted = modeMark + modeDeleted

// Executable is a file with its execute bit set.
func Executable(content string) string { return modeMark + modeExecutable + content }

// Symlink is a symbolic link.
func Symlink(target string) string { return modeMark + modeSymlink + target }

// Submodule is a link to another repository's commit. On disk it is an empty folder.
func Submodule(commit string) string { return modeMark + modeSubmodule + commit }

func splitMode(value string) (mode, content string) {
	if rest, special := strings.CutPrefix(value, modeMark); special {
		return rest[:len(modePlain)], rest[len(modePlain):]
	}
	return modePlain, value
}

// With returns these files and the others, of which the later win.
func (f Files) With(others ...Files) Files {
	merged := Files{}
	maps.Copy(merged, f)
	for _, other := range others {
		maps.Copy(merged, other)
	}
	return merged
}

// Under returns the files moved into a folder.
func (f Files) Under(folder string) Files {
	moved := Files{}
	for name, value := range f {
		moved[path.Join(folder, name)] = value
	}
	return moved
}

// FS returns the files as a file system in memory.
func (f Files) FS() fstest.MapFS {
	modes := map[string]fs.FileMode{
		modePlain:      0o644,
		modeExecutable: 0o755,
		modeSymlink:    fs.ModeSymlink | 0o777,
		modeSubmodule:  fs.ModeIrregular,
	}
	fsys := fstest.MapFS{}
	for name, value := range f {
		if mode, content := splitMode(value); mode != modeDeleted {
			fsys[name] = &fstest.MapFile{Data: []byte(content), Mode: modes[mode]}
		}
	}
	return fsys
}

// Write puts the files in a new folder and returns it.
func (f Files) Write(t testenv.TB) string {
	t.Helper()
	folder := t.TempDir()
	f.WriteInto(t, folder)
	return folder
}

// WriteInto puts the files in a folder, over those of the same name.
func (f Files) WriteInto(t testenv.TB, folder string) {
	t.Helper()
	for name, value := range f {
		testenv.Must(t, writeFile(filepath.Join(folder, filepath.FromSlash(name)), value))
	}
}

func writeFile(name, value string) error {
	mode, content := splitMode(value)
	if err := os.RemoveAll(name); err != nil || mode == modeDeleted {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	switch mode {
	case modeSymlink:
		return os.Symlink(content, name)
	case modeSubmodule:
		return os.Mkdir(name, 0o755)
	case modeExecutable:
		return os.WriteFile(name, []byte(content), 0o755)
	default:
		return os.WriteFile(name, []byte(content), 0o644)
	}
}
