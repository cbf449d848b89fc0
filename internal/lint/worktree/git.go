// Package worktree shows a folder of a git work tree as its next commit could be:
// without ignored files and empty folders, and knowing which files are untracked.
//
// It asks git, but only with commands that read names, and with everything
// switched off by which a repository's configuration could start a program.
package worktree

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/child"
)

// Repository is a folder inside a work tree.
type Repository struct {
	// Root is the top of the work tree.
	Root string
	// Dir is the folder's slash-separated path from Root; "." for Root itself.
	Dir string
}

// Find returns the work tree around an absolute folder without symlinks, or nil.
func Find(folder string) *Repository {
	for root := folder; ; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			dir := strings.TrimLeft(filepath.ToSlash(strings.TrimPrefix(folder, root)), "/")
			return &Repository{Root: root, Dir: cmp.Or(dir, ".")}
		}
		if root == filepath.Dir(root) {
			return nil
		}
	}
}

func (r *Repository) command(ctx context.Context, args ...string) *exec.Cmd {
	inert := []string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "--no-optional-locks", "--no-pager", "--work-tree", r.Root}
	cmd := child.Command(ctx, "git", append(inert, args...)...)
	cmd.Dir = filepath.Join(r.Root, r.Dir)
	cmd.Env = slices.DeleteFunc(cmd.Env, func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_DIR=") || strings.HasPrefix(variable, "GIT_INDEX_FILE=")
	})
	// A partial clone would fetch what it lacks, through a program of its own choosing.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	return cmd
}

func (r *Repository) git(ctx context.Context, args ...string) (string, error) {
	cmd := r.command(ctx, args...)
	var out, complaint bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &complaint
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return out.String(), nil
}

// line returns git's one-line answer, or "" if it has none.
func (r *Repository) line(ctx context.Context, args ...string) string {
	out, _ := r.git(ctx, args...) // these commands say "no" by failing
	return strings.TrimSpace(out)
}

// Origin returns the URL of the remote "origin", credentials included, or "".
func (r *Repository) Origin(ctx context.Context) string {
	return r.line(ctx, "config", "--local", "--get", "remote.origin.url")
}

// ForkPoint returns the commit at which HEAD left ref, or ref's own commit where
// the history is too shallow to tell. It is "" for a ref that this clone lacks.
func (r *Repository) ForkPoint(ctx context.Context, ref string) string {
	for _, name := range []string{ref, "origin/" + ref} {
		if commit := r.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}"); commit != "" {
			return cmp.Or(r.line(ctx, "merge-base", commit, "HEAD"), commit)
		}
	}
	return ""
}

// GivenCRLF returns the files that have LF line ends in git and CRLF on disk, as attributes and core.autocrlf arrange.
func (r *Repository) GivenCRLF(ctx context.Context) (names []string, err error) {
	listing, err := r.git(ctx, "ls-files", "-z", "--eol")
	for record := range strings.SplitSeq(listing, "\x00") {
		// A record is "i/lf w/crlf attr/...\tNAME".
		about, name, _ := strings.Cut(record, "\t")
		if ends := strings.Fields(about); len(ends) > 1 && ends[0] == "i/lf" && ends[1] == "w/crlf" {
			names = append(names, name)
		}
	}
	return names, err
}
