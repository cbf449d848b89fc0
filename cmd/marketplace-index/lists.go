package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	samples "github.com/marketplace-index/marketplace-index/sample-marketplaces"
)

// listFlags say which lists a command is about, and where they are cached.
type listFlags struct {
	db      string
	from    string
	samples bool
}

func (f *listFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.db, "db", "", "cache `file` (default ~/.cache/marketplace-index/index.db)")
	cmd.Flags().StringVar(&f.from, "from", "", "`file` with one source a line")
	cmd.Flags().BoolVar(&f.samples, "samples", false, "take the built-in sample lists")
}

func cacheFolder(name string) (string, error) {
	folder, err := os.UserCacheDir()
	return filepath.Join(folder, "marketplace-index", name), err
}

func (a *app) openCache(f *listFlags) (db *cache.DB, err error) {
	if f.db == "" {
		if f.db, err = cacheFolder("index.db"); err != nil {
			return nil, err
		}
	}
	if db, err = cache.Open(f.db); err == nil && db.SetAside() != "" {
		a.Warn("the cache was damaged and will be rebuilt; the old file is " + db.SetAside())
	}
	return db, err
}

var errNoLists = unchecked.Errorf("no lists: name a source, or try --samples")

// sourcesOf returns a way to ask, at any time, which lists are meant: those on the
// command line or in the settings or, if none is named at the start, those in the cache.
func (a *app) sourcesOf(f *listFlags, args []string, db *cache.DB) (func(context.Context) ([]source.Source, error), error) {
	if f.samples {
		folder, err := cacheFolder("samples")
		if err != nil {
			return nil, err
		}
		unpacked, err := samples.Unpack(folder)
		if err != nil {
			return nil, err
		}
		args = append(unpacked, args...)
	}
	named, err := a.namedSources(f, args)
	fromCache := len(named) == 0 && f.from == ""
	return func(ctx context.Context) (sources []source.Source, err error) {
		if fromCache {
			sources, err = indexer.CachedSources(ctx, db)
		} else {
			sources, err = a.namedSources(f, args)
		}
		if err == nil && len(sources) == 0 {
			err = errNoLists
		}
		return sources, err
	}, err
}

func (a *app) namedSources(f *listFlags, args []string) ([]source.Source, error) {
	if len(args) == 0 {
		settings, err := a.settings.Read()
		if err != nil {
			return nil, err
		}
		args = settings.GetStringSlice("sources")
	}
	return parseSources(args, f.from)
}

// parseSources counts a source that cannot be read as bad usage.
func parseSources(texts []string, file string) ([]source.Source, error) {
	sources, err := indexer.ParseSources(texts, file)
	if err != nil {
		return nil, unchecked.Errorf("%w", err)
	}
	return sources, nil
}
