// Package store installs, updates and repairs the plugins of a data folder.
//
// A command first obtains a plugin's files, with no lock held: from a folder, the
// content cache or git, judged by the verifier and held in memory. It then makes one
// transaction for each plugin, in which it checks what depends on the other plugins,
// stages the files and, if the agent is to hold something new, builds a version of it.
// Once the change is made, still under the lock, systemd and the agent follow.
//
// Through a kill or a full disk at any moment, the next command finds that plugin's
// old state or its new one; package datadir derives the order of writes that
// ensures it. On top of that, a folder that may be the only copy of something is
// never discarded: the same transaction moves it to plugin-backups.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/agentbuild"
	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/store/content"
)

// Store serves one command.
type Store struct {
	Dir     datadir.Dir
	Content content.Cache
	// Agent is built whenever what it holds changes, unless it has no project.
	Agent agentbuild.Agent
	// Installation is set where Iva's own CLI builds the agent instead.
	Installation string
	// Ask puts a question to the owner. Without it the answer is no.
	Ask func(ctx context.Context, question string) bool

	options  catalog.Options
	say      func(line string)
	catalog  *catalog.Catalog
	git      *gitfs.Session
	uncached sync.Once
	warned   []string
	// What fails after a commit undoes no change, so it waits for Close.
	unitsErr, agentErr error
}

// New touches nothing yet. Say hears, line by line, what a command does.
func New(options catalog.Options, say func(line string)) *Store {
	s := &Store{Dir: options.Dir, Content: content.Cache(options.Dir.Content()), options: options, say: say}
	s.options.Keep = func(treeHash string, files fs.FS) error {
		if !s.Content.Has(treeHash) {
			s.noteUncached(s.Content.Put(treeHash, files))
		}
		return nil
	}
	return s
}

// Catalog opens the owner's lists, on first use. What it crawls fills the content cache.
func (s *Store) Catalog() (*catalog.Catalog, error) {
	if s.catalog != nil {
		return s.catalog, nil
	}
	var err error
	s.catalog, err = catalog.Open(s.options)
	return s.catalog, err
}

// Close releases whatever was opened, and reports what failed after a change was made.
func (s *Store) Close() error {
	err := errors.Join(s.unitsErr, s.agentErr)
	if s.catalog == nil {
		return err
	}
	return errors.Join(err, s.catalog.Close())
}

// connect readies the catalog and git, which may then be used concurrently.
func (s *Store) connect() error {
	lists, err := s.Catalog()
	if err == nil && s.git == nil {
		s.git = lists.Git()
	}
	return err
}

func (s *Store) sayf(format string, args ...any) { s.say(source.Redact(fmt.Sprintf(format, args...))) }

func (s *Store) sayAll(lines []string) {
	for _, line := range lines {
		s.sayf("%s", line)
	}
}

func (s *Store) warnf(format string, args ...any) { s.options.Warn(fmt.Sprintf(format, args...)) }

// noteUncached lets the work go on without the cache.
func (s *Store) noteUncached(err error) {
	if err != nil {
		s.uncached.Do(func() { s.warnf("files could not be kept for offline use: %v", err) })
	}
}

// installed is a record with what the ledger adds.
type installed struct {
	datadir.Plugin
	origin datadir.Origin
}

func installedIn(state *datadir.State, ledger *datadir.Ledger) []installed {
	var all []installed
	for _, record := range state.Installed() {
		all = append(all, installed{record, ledger.Plugins[record.Name]})
	}
	return all
}

// read returns the installed plugins to a command that takes no lock.
func (s *Store) read(ctx context.Context) ([]installed, error) {
	state, ledger, err := s.Dir.Read(ctx, s.options.Warn)
	if err != nil {
		return nil, err
	}
	return installedIn(state, ledger), nil
}

func errNotInstalled(name string) error {
	return fmt.Errorf("%q is not installed; see `iva plugin list`", name)
}

func short(commit string) string { return commit[:min(len(commit), 12)] }
