package gittest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// Repo is one branch of a bare repository on a Host.
type Repo struct {
	Name      string // such as github.com/owner/name
	URL       string // https://NAME.git, which reaches the host under its Env
	DirectURL string // on the host's own address, needing no rewriting
	Dir       string // the bare repository

	t      testenv.TB
	branch string
}

// Repo returns the main branch of a repository such as "github.com/owner/name",
// which starts out empty if the host lacks it.
func (h *Host) Repo(name string) *Repo {
	h.t.Helper()
	r := &Repo{
		Name:      name,
		URL:       "https://" + name + ".git",
		DirectURL: h.URL + "/" + name + ".git",
		Dir:       h.gitDir(repoName(name)),
		t:         h.t,
		branch:    "refs/heads/main",
	}
	if _, err := os.Stat(r.Dir); err != nil {
		Git(h.t, h.Root, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", r.Dir)
	}
	return r
}

// Commit writes files over those already on the branch and returns the new commit.
func (r *Repo) Commit(files Files) string {
	r.t.Helper()
	return r.commit(r.Head(), files)
}

// Rewrite replaces the branch, history included, by one commit of these files, as a forced push would.
func (r *Repo) Rewrite(files Files) string {
	r.t.Helper()
	return r.commit("", files)
}

// Head is the branch's commit, or empty before the first.
func (r *Repo) Head() string {
	r.t.Helper()
	return r.Git("for-each-ref", "--format=%(objectname)", r.branch)
}

// Branch starts a branch at this one's commit and returns it.
func (r *Repo) Branch(name string) *Repo {
	r.t.Helper()
	branch := *r
	branch.branch = "refs/heads/" + name
	if head := r.Head(); head != "" {
		r.Git("update-ref", branch.branch, head)
	}
	return &branch
}

// Tag points a light tag at the branch's commit.
func (r *Repo) Tag(name string) {
	r.t.Helper()
	r.Git("tag", "--force", name, r.branch)
}

// AnnotatedTag points a tag object at the branch's commit.
func (r *Repo) AnnotatedTag(name string) {
	r.t.Helper()
	r.Git("tag", "--force", "--message", name, name, r.branch)
}

// Checkout clones the branch into a new folder and returns that.
func (r *Repo) Checkout() string {
	r.t.Helper()
	folder := filepath.Join(r.t.TempDir(), filepath.Base(r.Name))
	r.Git("clone", "--quiet", "--branch", strings.TrimPrefix(r.branch, "refs/heads/"), r.Dir, folder)
	return folder
}

// Remove deletes the repository, which then answers 404.
func (r *Repo) Remove() {
	r.t.Helper()
	testenv.Must(r.t, os.RemoveAll(r.Dir))
}

// Git runs git in the bare repository and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return Git(r.t, r.Dir, args...)
}

func (r *Repo) commit(parent string, files Files) string {
	r.t.Helper()
	var stream strings.Builder
	writeCommit(&stream, r.branch, parent, files)
	return fastImport(r.t, r.Dir, stream.String())
}

// fastImport returns the stream's commits, one a line.
func fastImport(t testenv.TB, gitDir, stream string) string {
	t.Helper()
	return git(t, gitDir, stream, "-c", "core.fsync=none", "fast-import", "--quiet", "--force")
}

// writeCommit uses a fixed time, so that equal histories have equal hashes on every run.
func writeCommit(stream *strings.Builder, branch, parent string, files Files) {
	fmt.Fprintf(stream, "commit %s\nmark :1\ncommitter test <test@example.com> 1700000000 +0000\ndata 5\ntest\n", branch)
	if parent != "" {
		fmt.Fprintf(stream, "from %s\n", parent)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		stream.WriteString(importCommand(name, files[name]))
	}
	stream.WriteString("\nget-mark :1\n")
}

var pathEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func importCommand(name, value string) string {
	quoted := `"` + pathEscaper.Replace(name) + `"`
	switch mode, content := splitMode(value); mode {
	case modeDeleted:
		return "D " + quoted + "\n"
	case modeSubmodule:
		return "M " + mode + " " + content + " " + quoted + "\n"
	default:
		return "M " + mode + " inline " + quoted + "\ndata " + strconv.Itoa(len(content)) + "\n" + content + "\n"
	}
}
