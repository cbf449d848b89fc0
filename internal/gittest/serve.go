package gittest

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	advertisePath = "/info/refs"
	exchangePath  = "/git-upload-pack"
)

// RepoOf names the repository that a request asks for, such as github.com/owner/name.
// It is empty for a request that is not git's.
func RepoOf(r *http.Request) string {
	for _, endpoint := range []string{advertisePath, exchangePath} {
		if repo, ok := strings.CutSuffix(r.URL.Path, endpoint); ok {
			return repoName(repo)
		}
	}
	return ""
}

// repoName undoes what a rewritten URL leaves in the path: a user, a port or scp's colon.
func repoName(text string) string {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "/"), "/")
	forge, owner, _ := strings.Cut(first[strings.LastIndex(first, "@")+1:], ":")
	if _, err := strconv.Atoi(owner); err == nil {
		owner = ""
	}
	name := path.Join("/", forge, owner, rest)[1:]
	return strings.TrimSuffix(strings.ToLower(name), ".git")
}

func (h *Host) gitDir(repo string) string {
	return filepath.Join(h.Root, filepath.FromSlash(repo)+".git")
}

func (h *Host) serveGit(w http.ResponseWriter, r *http.Request) {
	dir := h.gitDir(RepoOf(r))
	if _, err := os.Stat(dir); err != nil {
		http.NotFound(w, r)
		return
	}
	protocol := r.Header.Get("Git-Protocol")
	if h.protocolV0 {
		protocol = ""
	}
	cmd := exec.CommandContext(r.Context(), "git",
		"-c", "uploadpack.allowFilter="+strconv.FormatBool(!h.noFilters),
		"-c", "uploadpack.allowReachableSHA1InWant="+strconv.FormatBool(!h.tipsOnly),
		"upload-pack", "--stateless-rpc")
	cmd.Env = append(cleanGitEnv(), "GIT_PROTOCOL="+protocol)
	cmd.Stdout = w
	cmd.WaitDelay = time.Second
	if strings.HasSuffix(r.URL.Path, advertisePath) {
		cmd.Args = append(cmd.Args, "--advertise-refs")
		beginAdvertisement(w, protocol)
	} else {
		cmd.Stdin = r.Body
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
	}
	cmd.Args = append(cmd.Args, dir)
	_ = cmd.Run() // git has told the client itself, in the protocol's own terms
}

func beginAdvertisement(w http.ResponseWriter, protocol string) {
	w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
	if !strings.Contains(protocol, "version=2") {
		const banner = "# service=git-upload-pack\n"
		_, _ = fmt.Fprintf(w, "%04x%s0000", len(banner)+4, banner)
	}
}
