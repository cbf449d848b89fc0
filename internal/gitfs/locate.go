package gitfs

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/gitconfig"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/local"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/protocol"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/transport"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// location is a remote after rewriting and the guards. Remotes with one key may
// share everything: they reach the same place, with the same rights.
type location struct {
	key     string
	connect func() origin
}

func (s *Session) locate(r Remote) (location, error) {
	address, list := cloneURL(r.URL), cloneURL(r.NamedBy)
	if strings.HasPrefix(address, ".") {
		folder, ok := folderOf(list)
		if !ok {
			return location{}, errOutside
		}
		address = filepath.Join(folder, address)
	}
	if isListItself(address, list) {
		address, list = list, ""
	}
	if folder, ok := folderOf(address); ok {
		within, isLocal := folderOf(list)
		if list != "" && !isLocal {
			return location{}, errOutside
		}
		return s.locateFolder(folder, within)
	}
	config, err := s.client.config()
	if err != nil {
		return location{}, err
	}
	return s.locateURL(config, address, list)
}

var errOutside = fault.New(ErrRefused, "a list may not name a repository on disk outside its own folder")

// cloneURL expands owner/repo.
func cloneURL(text string) string {
	if !strings.Contains(text, ":") && !strings.HasPrefix(text, "/") {
		if s, err := source.Parse(text); err == nil && s.URL != "" {
			return s.URL
		}
	}
	return text
}

func folderOf(address string) (string, bool) {
	e, err := source.ParseEndpoint(address)
	if err != nil || e.Scheme != source.File {
		return "", false
	}
	return filepath.Clean(e.Path), true
}

// isListItself spots an entry that names its list's repository, which the user chose.
func isListItself(address, list string) bool {
	entry, err := source.ParseEndpoint(address)
	own, ownErr := source.ParseEndpoint(list)
	if err != nil || ownErr != nil || entry.Scheme != own.Scheme || source.RepoKey(address) != source.RepoKey(list) {
		return false
	}
	if own.Scheme == source.File {
		return IsRepositoryRoot(own.Path)
	}
	return entry.User == nil || entry.User.String() == own.User.String()
}

func (s *Session) locateURL(config *gitconfig.Config, address, list string) (location, error) {
	rewritten, base := config.Rewrite(address)
	e, err := source.ParseEndpoint(rewritten)
	if err != nil {
		return location{}, fault.New(ErrRefused, "%s", err.Error())
	}
	if e.Scheme == source.File {
		return s.locateDiskMirror(e, base, list)
	}
	access := transport.Access{Network: s.network, Config: config, Keyring: &s.keyring, Chosen: network.Hosts{e.HostPort()}}
	if list != "" {
		// A base that ends in its host can be run on into another, taking its token along.
		if meant := gitconfig.BaseAddress(base); meant != "" && meant != e.HostPort() {
			return location{}, fault.New(ErrRefused, "git's insteadOf for %s would lead to another host", meant)
		}
		access.Guard, access.Chosen = s.client.guardFor(config, list)
	}
	if err := access.Guard.CheckName(e.HostPort()); err != nil {
		return location{}, err
	}
	onGitHub := strings.HasPrefix(source.RepoKey(address), "github.com/")
	path := e.Path
	if onGitHub {
		path = strings.TrimSuffix(strings.TrimRight(strings.ToLower(path), "/"), ".git")
	}
	at := location{
		key:     fmt.Sprintf("%q %q %q %q %q %v", e.Scheme, e.User, e.HostPort(), path, access.Chosen, access.Guard),
		connect: func() origin { return s.dial(e, access, onGitHub) },
	}
	if declared, err := source.ParseEndpoint(address); err == nil && declared.Host != e.Host {
		return at.inPlaceOf(declared.Host, e.HostPort(), e.Host), nil
	}
	return at, nil
}

// guardFor returns what a list may reach, and the hosts among those that the user chose.
func (c *Client) guardFor(config *gitconfig.Config, list string) (*network.Guard, network.Hosts) {
	chosen := slices.Concat(config.Hosts(), c.options.AllowHosts)
	rewritten, _ := config.Rewrite(list)
	if e, err := source.ParseEndpoint(rewritten); err == nil && e.Host != "" {
		chosen = append(chosen, e.HostPort())
	}
	guard := &network.Guard{Allowed: slices.Clone(chosen)}
	if e, err := source.ParseEndpoint(list); err == nil && e.Host != "" {
		guard.Allowed = append(guard.Allowed, e.Host)
	}
	return guard, chosen
}

func (s *Session) dial(e source.Endpoint, access transport.Access, onGitHub bool) origin {
	switch e.Scheme {
	case source.SSH:
		return overPipe(transport.NewSSH(e, access, &s.client.idle))
	case source.Git:
		return overPipe(transport.NewDaemon(e, access, &s.client.idle))
	}
	t := transport.NewHTTP(e, access)
	t.Uniform = onGitHub
	old, _ := s.oldServers.LoadOrStore(e.HostPort(), new(atomic.Bool))
	return protocol.NewConn(t, old.(*atomic.Bool))
}

// overPipe always shakes hands first, as the server speaks first anyway.
func overPipe(pipe *transport.Pipe) origin {
	handshake := new(atomic.Bool)
	handshake.Store(true)
	return protocol.NewConn(pipe, handshake)
}

// locateDiskMirror is a URL that insteadOf turned into a path. The user chose what
// lies under its base, but a list must not climb out of that.
func (s *Session) locateDiskMirror(e source.Endpoint, base, list string) (location, error) {
	start, ok := folderOf(base + "x")
	if list != "" && (!ok || !strings.HasPrefix(filepath.Clean(e.Path), strings.TrimSuffix(start, "x"))) {
		return location{}, errOutside
	}
	at, err := s.locateFolder(e.Path, "")
	if errors.Is(err, ErrNotFound) {
		err = fault.New(ErrNotFound, "git's mirror on disk has no such repository")
	}
	return at, err
}

// locateFolder finds a repository on disk, all of which lies within a folder if one is given.
func (s *Session) locateFolder(folder, within string) (location, error) {
	// Checked before looking, so that a list cannot learn what exists elsewhere.
	if within != "" && !contains(within, folder) {
		return location{}, errOutside
	}
	layout, err := local.Find(folder)
	if err != nil {
		return location{}, err
	}
	if within != "" && (!contains(within, layout.GitDir) || !contains(within, layout.CommonDir) || layout.NeedsGit()) {
		return location{}, errOutside
	}
	return location{key: layout.GitDir, connect: func() origin {
		if layout.NeedsGit() {
			return overPipe(transport.NewUploadPack(layout.GitDir, s.network, &s.client.idle))
		}
		return local.Repository{Layout: layout}
	}}, nil
}

func contains(folder, path string) bool {
	relative, err := filepath.Rel(realPath(folder), realPath(path))
	return err == nil && filepath.IsLocal(relative)
}

// realPath resolves the symlinks in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
