package pack

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-git/v6/plumbing"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
)

const (
	// MaxDepth is how deep a commit's folders may nest.
	MaxDepth = 256
	// MaxPaths is the most paths in a commit. A folder that repeats counts each time.
	MaxPaths = 500_000
	// maxTags is the longest chain of tags that leads to a commit.
	maxTags = 16
)

var errMalformedTree = errors.New("the repository has a malformed commit or tree")

// Entry is one name in a folder.
type Entry struct {
	Name   string
	Mode   fs.FileMode
	ID     ID
	Folder *Folder // nil unless Mode is a folder's
}

// Folder is a parsed tree. It does not change.
type Folder struct {
	Entries []Entry // sorted by name

	depth, paths int
}

// Find looks a name up.
func (f *Folder) Find(name string) (*Entry, bool) {
	i, ok := slices.BinarySearchFunc(f.Entries, name, func(e Entry, name string) int { return cmp.Compare(e.Name, name) })
	if !ok {
		return nil, false
	}
	return &f.Entries[i], true
}

// Getter finds an object, and fails if it is missing.
type Getter func(ID) (Object, error)

// Forest parses the trees of one repository, each once. The zero value is ready.
type Forest struct {
	mu      sync.Mutex
	folders map[ID]*Folder
}

// Root parses every folder of a commit, or of the commit that a tag leads to. It
// refuses a tree past the limits, or with a name that git would not check out.
func (f *Forest) Root(get Getter, commit ID) (*Entry, error) {
	id, err := rootOf(get, commit)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.folders == nil {
		f.folders = map[ID]*Folder{}
	}
	room := MaxPaths
	folder, err := f.folder(get, id, 0, &room)
	if err != nil {
		return nil, err
	}
	return &Entry{Name: ".", Mode: fs.ModeDir | 0o755, ID: id, Folder: folder}, nil
}

func rootOf(get Getter, id ID) (ID, error) {
	for range maxTags {
		object, err := get(id)
		if err != nil {
			return ID{}, err
		}
		if object.Type != plumbing.CommitObject && object.Type != plumbing.TagObject {
			return ID{}, fault.New(fault.ErrNotFound, "%s is not a commit", id)
		}
		if id, err = object.Target(); err != nil || object.Type == plumbing.CommitObject {
			return id, err
		}
	}
	return ID{}, errMalformedTree
}

// Target is what a commit or tag names in its first line: a tree, or the tagged object.
func (o Object) Target() (ID, error) {
	data, err := o.Bytes()
	if err != nil {
		return ID{}, err
	}
	line, _, _ := strings.Cut(string(data[:min(len(data), 64)]), "\n")
	_, hash, _ := strings.Cut(line, " ")
	id, ok := ParseID(hash)
	if !ok {
		return ID{}, errMalformedTree
	}
	return id, nil
}

// folder parses a tree that lies depth below the root, and takes its paths from room.
func (f *Forest) folder(get Getter, id ID, depth int, room *int) (*Folder, error) {
	if known := f.folders[id]; known != nil {
		*room -= known.paths
		return known, checkShape(depth+known.depth, *room)
	}
	before := *room
	entries, err := readEntries(get, id, depth, room)
	if err != nil {
		return nil, err
	}
	folder := &Folder{Entries: entries}
	for i := range entries {
		if e := &entries[i]; e.Mode.IsDir() {
			if e.Folder, err = f.folder(get, e.ID, depth+1, room); err != nil {
				return nil, err
			}
			folder.depth = max(folder.depth, e.Folder.depth+1)
		}
	}
	folder.paths = before - *room
	f.folders[id] = folder
	return folder, nil
}

func checkShape(depth, room int) error {
	if depth > MaxDepth {
		return fault.New(fault.ErrTooLarge, "the repository nests more than %d folders", MaxDepth)
	}
	if room < 0 {
		return fault.New(fault.ErrTooLarge, "the repository has more than %d files and folders", MaxPaths)
	}
	return nil
}

func readEntries(get Getter, id ID, depth int, room *int) ([]Entry, error) {
	object, err := get(id)
	if err != nil {
		return nil, err
	}
	if object.Type != plumbing.TreeObject {
		return nil, errMalformedTree
	}
	data, err := object.Bytes()
	if err != nil {
		return nil, err
	}
	entries, err := parseEntries(string(data), *room+1)
	if err != nil {
		return nil, err
	}
	*room -= len(entries)
	return entries, checkShape(depth, *room)
}

// parseEntries stops after limit entries.
func parseEntries(data string, limit int) ([]Entry, error) {
	entries := make([]Entry, 0, min(len(data)/32, limit))
	for data != "" && len(entries) < limit {
		head, rest, _ := strings.Cut(data, "\x00")
		octal, name, _ := strings.Cut(head, " ")
		mode, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || len(rest) < len(ID{}) {
			return nil, errMalformedTree
		}
		if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.Contains(name, "/") {
			return nil, fault.New(fault.ErrRefused, "the repository has a file named %.60q, which git does not check out", name)
		}
		entry := Entry{Name: name, Mode: fileMode(mode)}
		data = rest[copy(entry.ID[:], rest):]
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	for i := 1; i < len(entries); i++ {
		if entries[i].Name == entries[i-1].Name {
			return nil, fault.New(fault.ErrRefused, "the repository has two files named %.60q in one folder", entries[i].Name)
		}
	}
	return entries, nil
}

// fileMode reduces a mode as git does: any unknown kind is a submodule.
func fileMode(mode uint64) fs.FileMode {
	switch kind := mode & 0o170000; {
	case kind == 0o040000:
		return fs.ModeDir | 0o755
	case kind == 0o120000:
		return fs.ModeSymlink | 0o777
	case kind != 0o100000:
		return fs.ModeIrregular
	case mode&0o100 != 0:
		return 0o755
	}
	return 0o644
}
