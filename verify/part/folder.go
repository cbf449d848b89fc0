package part

import (
	"fmt"
	"io/fs"
	"iter"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/marketplace-index/marketplace-index/internal/tree"
)

// Limits of the verifier, past which a plugin is not checked.
const (
	// MaxFileBytes bounds a manifest, an MCP or hooks file and a service.json.
	MaxFileBytes = 1 << 20
	// MaxReadBytes bounds all that is read of one plugin.
	MaxReadBytes = 32 << 20
	// The MaxRun limits bound all the plugins that share a [Budget].
	MaxRunEntries  = 1_000_000
	MaxRunBytes    = 128 << 20
	MaxRunValues   = 1_000_000
	MaxRunFindings = 50_000
)

// Budget bounds the work on many plugins together: a small git repository can
// name one large folder thousands of times. The zero value is unspent.
type Budget struct{ entries, bytes, values, findings atomic.Int64 }

func (b *Budget) spent() bool {
	return b.bytes.Load() > MaxRunBytes || b.values.Load() > MaxRunValues || b.findings.Load() > MaxRunFindings
}

// ErrBudget marks a plugin that was not checked because of those beside it.
var ErrBudget = fmt.Errorf("%w together with the other plugins of its repository", tree.ErrLimit)

// Node is a file, folder or symlink in a plugin.
type Node struct {
	// Path is relative to the plugin's folder.
	Path string
	fs.DirEntry
}

// IsFile reports whether the node is a regular file. An absent one is not.
func (n Node) IsFile() bool { return n.DirEntry != nil && n.Type().IsRegular() }

// IsFolder reports whether the node is a folder. An absent one is not.
func (n Node) IsFolder() bool { return n.DirEntry != nil && n.IsDir() }

// IsLink reports whether the node is a symlink. An absent one is not.
func (n Node) IsLink() bool { return n.DirEntry != nil && n.Type() == fs.ModeSymlink }

// Exists reports whether anything is at the node's path.
func (n Node) Exists() bool { return n.DirEntry != nil }

// Folder holds the names in a plugin's folder, from one walk. Looking a name up
// costs no I/O, follows no symlink, and heeds letter case on every system.
type Folder struct {
	// Nodes is in walking order: each folder is followed by all that is below it.
	Nodes []Node
	// Unnameable is a path that is left out of Nodes because it is not UTF-8, if there is one.
	Unnameable string

	fsys    fs.FS
	dir     string
	budget  *Budget
	index   map[string]int
	byLower func() map[string]string
}

// Scan walks dir. The error is a [tree.ErrLimit] for a folder too large to check.
func Scan(fsys fs.FS, dir string, budget *Budget) (*Folder, error) {
	f := &Folder{fsys: fsys, dir: dir, budget: budget}
	err := tree.Walk(fsys, dir, tree.Widest, func(name string, entry fs.DirEntry) error {
		if budget.entries.Add(1) > MaxRunEntries {
			return ErrBudget
		}
		if !utf8.ValidString(name) { // io/fs cannot open it
			f.Unnameable = name
			return fs.SkipDir
		}
		f.Nodes = append(f.Nodes, Node{name, entry})
		return nil
	})
	if err != nil {
		return nil, err
	}
	f.index = make(map[string]int, len(f.Nodes))
	for i, node := range f.Nodes {
		f.index[node.Path] = i
	}
	f.byLower = sync.OnceValue(func() map[string]string {
		names := make(map[string]string, len(f.Nodes))
		for _, node := range f.Nodes {
			names[strings.ToLower(node.Path)] = node.Path
		}
		return names
	})
	return f, nil
}

// At returns what is at a clean path, which may be nothing.
func (f *Folder) At(name string) Node {
	if i, ok := f.index[name]; ok {
		return f.Nodes[i]
	}
	return Node{Path: name}
}

// Below yields everything under a folder.
func (f *Folder) Below(dir string) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		i, ok := f.index[dir]
		prefix := dir + "/"
		for i++; ok && i < len(f.Nodes) && strings.HasPrefix(f.Nodes[i].Path, prefix); i++ {
			ok = yield(f.Nodes[i])
		}
	}
}

// Linked reports whether name is a symlink or lies behind one.
func (f *Folder) Linked(name string) bool {
	if strings.Count(name, "/") > tree.MaxDepth {
		return false
	}
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if f.At(name).IsLink() {
			return true
		}
	}
	return false
}

// OtherCase returns the path that differs from name only in letter case, or "".
func (f *Folder) OtherCase(name string) string {
	if actual := f.byLower()[strings.ToLower(name)]; actual != name {
		return actual
	}
	return ""
}

// Full returns a path in the plugin as the tree names it.
func (f *Folder) Full(name string) string { return path.Join(f.dir, name) }

// Size returns the bytes in all files. A lazy tree must have been filled.
func (f *Folder) Size() (int64, error) {
	var size int64
	for _, node := range f.Nodes {
		if node.IsFile() {
			info, err := fs.Lstat(f.fsys, f.Full(node.Path))
			if err != nil {
				return 0, err
			}
			size += info.Size()
		}
	}
	return size, nil
}
