package verify

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

// Place is where a plugin's folder really is.
type Place struct {
	// Dir is the entry's path with symlinks resolved.
	Dir string
}

// ProblemKind says why a plugin's folder could not be inspected.
type ProblemKind string

// Unreachable leaves every verdict unknown. [Locate] alone reports the last two.
const (
	Missing     ProblemKind = "missing"
	Unreachable ProblemKind = "unreachable"
	Refused     ProblemKind = "refused"
	TooLarge    ProblemKind = "too-large"
	Outside     ProblemKind = "outside"
	Submodule   ProblemKind = "submodule"
)

// Problem is why there is no plugin to judge.
type Problem struct {
	Kind    ProblemKind
	Message string

	// otherCase is the folder whose path differs from the entry's only in letter case.
	otherCase string
	// ofPath tells a missing path from a missing repository or pin.
	ofPath bool
}

func (p *Problem) Error() string { return p.Message }

func pathProblem(kind ProblemKind, format, name string) *Problem {
	return &Problem{Kind: kind, Message: fmt.Sprintf(format, name), ofPath: true}
}

// ignoresCase is set where a disk may find a folder under a spelling that Linux would not.
const ignoresCase = runtime.GOOS != "linux"

// Locate finds the entry's folder in fsys, which is the list's tree or the remote's.
// The error is a [*Problem] when the folder is not there.
func Locate(fsys fs.FS, e *Entry) (Place, error) {
	name := e.Target.Path
	dir, mode, err := tree.Resolve(fsys, name)
	if err == nil && ignoresCase && dir == name && cmp.Or(otherCase(fsys, name), name) != name {
		err = fs.ErrNotExist
	}
	switch {
	case errors.Is(err, tree.ErrOutside):
		return Place{}, pathProblem(Outside, "%q is a symlink that leads out of the repository", name)
	case errors.Is(err, tree.ErrLinkLoop):
		return Place{}, pathProblem(Missing, "%q is a symlink in a loop", name)
	case errors.Is(err, fs.ErrNotExist):
		problem := pathProblem(Missing, "there is no folder %q", name)
		problem.otherCase = otherCase(fsys, name)
		return Place{}, problem
	case err != nil:
		return Place{}, err
	case slices.Contains(strings.Split(dir, "/"), ".git"):
		return Place{}, pathProblem(Missing, "%q is git's own folder, not part of the repository", name)
	case tree.IsSubmodule(mode):
		return Place{}, pathProblem(Submodule, "%q is a git submodule, whose files clients do not fetch", name)
	case !mode.IsDir():
		return Place{}, pathProblem(Missing, "%q is a file, not a folder", name)
	}
	return Place{Dir: dir}, nil
}

func otherCase(fsys fs.FS, name string) string {
	found := "."
	for step := range strings.SplitSeq(name, "/") {
		entries, _ := fs.ReadDir(fsys, found) // a folder that cannot be listed gives no hint
		i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() && e.Name() == step })
		if i < 0 {
			i = slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() && strings.EqualFold(e.Name(), step) })
		}
		if i < 0 {
			return ""
		}
		found = path.Join(found, entries[i].Name())
	}
	return found
}

// Request names a folder to inspect. Entry is nil for a plugin with no list.
type Request struct {
	Dir   string
	Entry *Entry
	// AsExtension checks package.json as an extension's even if it declares none.
	AsExtension bool
}

func (r Request) inner() plugin.Request {
	return plugin.Request{Dir: r.Dir, Entry: r.Entry.standIn(), AsExtension: r.AsExtension}
}

// Inspect checks folders of one tree, in parallel and with as few fetches as it can.
// It returns one plugin for each request.
func Inspect(fsys fs.FS, requests []Request) ([]*Plugin, error) {
	inner := make([]plugin.Request, len(requests))
	for i, request := range requests {
		inner[i] = request.inner()
	}
	return plugin.Inspect(fsys, inner)
}

// Load returns the skills, servers, services and hooks that one client loads from
// a folder, unmasked. The error is [plugin.ErrNotInstallable] if it would refuse the plugin.
func Load(fsys fs.FS, request Request, c Client) (*Definition, error) {
	return plugin.Load(fsys, request.inner(), c)
}
