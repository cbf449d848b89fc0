// Package catalog is the owner's view of marketplaces: which lists they added,
// how fresh our copy of each is, and what the lists offer.
//
// A list is read through the index if one is set and has it, else from its own
// repository. When neither answers, the newest copy at hand serves, marked stale.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/client"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/verify"
)

// DefaultSilence keeps the cost of a dead network under 3 s.
const DefaultSilence = 2600 * time.Millisecond

// Options say where a catalog lives and how it may reach its lists.
type Options struct {
	Dir        datadir.Dir
	IndexURL   string
	Offline    bool
	AllowHosts []string
	// Silence is how long the network may say nothing, in all; zero means [DefaultSilence].
	Silence time.Duration
	// Kind is the one sort of package that is offered; empty means plugins.
	Kind verify.Kind
	// Keep and Progress are the crawler's.
	Keep     func(treeHash string, files fs.FS) error
	Progress func(indexer.Progress)
	// Warn hears of what went wrong without stopping the work.
	Warn func(message string)
}

// Catalog serves one command.
type Catalog struct {
	Options
	DB *cache.DB

	// index is nil when none is set, or once it has failed.
	index *client.Client
	git   *gitfs.Session
	// waited is the silence already spent on the index.
	waited time.Duration
}

// Open opens the data folder's cache. It uses no network.
func Open(options Options) (*Catalog, error) {
	db, err := cache.Open(options.Dir.Database())
	if err != nil {
		return nil, err
	}
	if aside := db.SetAside(); aside != "" {
		options.Warn("the cache was damaged and will be rebuilt; the old file is " + aside)
	}
	options.Silence = cmp.Or(max(options.Silence, 0), DefaultSilence)
	c := &Catalog{Options: options, DB: db}
	if options.IndexURL != "" {
		c.index = client.New(options.IndexURL, client.Options{Silence: c.silenceOfIndex(), Offline: options.Offline})
	}
	return c, nil
}

// Close releases the cache and the connections.
func (c *Catalog) Close() error {
	err := c.DB.Close()
	if c.index != nil {
		c.index.Close()
	}
	if c.git != nil {
		err = errors.Join(err, c.git.Client().Close())
	}
	return err
}

// silenceOfIndex is the first share, and leaves the larger one to the lists themselves.
func (c *Catalog) silenceOfIndex() time.Duration { return c.Silence * 5 / 13 }

// Git is the one session of this command, so that it waits for a silent host only once.
func (c *Catalog) Git() *gitfs.Session {
	if c.git == nil {
		c.git = gitfs.New(gitfs.Options{
			Offline: c.Offline, AllowHosts: c.AllowHosts, Silence: c.Silence - c.waited, Patience: gitfs.DefaultSilence,
		}).Session()
	}
	return c.git
}

func (c *Catalog) kind() verify.Kind { return cmp.Or(c.Kind, verify.KindPlugin) }

func (c *Catalog) isOtherKind(row cache.Row) bool { return !c.offers(row.Kind, row.Clients) }

// offers takes as an extension also a plugin that is one too, and an entry that could not be read.
func (c *Catalog) offers(kind verify.Kind, verdicts verify.Verdicts) bool {
	return kind == c.kind() || c.kind() == verify.KindExtension && (verdicts[verify.OpenChamber] != "" || verdicts[verify.Iva] == verify.Unknown)
}

// askIndex gives up on the index, for the rest of the command, at its first failure.
func (c *Catalog) askIndex(ask func(*client.Client) error) {
	if c.index == nil {
		return
	}
	start := time.Now()
	err := ask(c.index)
	if err == nil {
		return
	}
	if !errors.Is(err, client.ErrOffline) {
		c.Warn(fmt.Sprintf("going on without the %v", err))
	}
	c.waited = min(time.Since(start).Truncate(100*time.Millisecond), c.silenceOfIndex())
	c.index.Close()
	c.index = nil
}
