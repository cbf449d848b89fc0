// Package service runs an index for the long term: it serves a cache, keeps its
// lists fresh, follows changes to the set of lists, and tells operators how it is doing.
package service

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// reloadEvery is how soon a change to the sources takes effect.
const reloadEvery = 2 * time.Second

// Config is all that a service needs.
type Config struct {
	Crawler *indexer.Crawler
	// Sources is asked again and again. After an error the last answer stays in force.
	Sources func(context.Context) ([]source.Source, error)
	Every   time.Duration
	// Published are the keys of private lists that the operator shows to everyone.
	Published []string
	// Hosts are the names by which a reverse proxy reaches the server.
	Hosts []string
	Log   *slog.Logger
}

type service struct {
	Config
	public   bool
	schedule *indexer.Schedule
	metrics  *metrics

	api atomic.Pointer[http.Handler]
	// warm is set when the cache could answer for every list at the start.
	warm bool
	// tried is set once every list has had its first attempt.
	tried atomic.Bool

	sources  []source.Source
	hidden   []string
	rebuilds int
}

// Run serves on listener until ctx ends, and returns once all its work has stopped.
func Run(ctx context.Context, listener net.Listener, config Config) error {
	// Behind a reverse proxy, loopback is as public as any other address.
	s := &service{Config: config, public: !httpapi.IsLoopback(listener.Addr()) || len(config.Hosts) > 0}
	s.schedule = indexer.NewSchedule(config.Crawler, config.Every, s.report)
	s.metrics = newMetrics(s.schedule)
	if err := s.reload(ctx); err != nil {
		return err
	}
	s.Log.Info("listening", "url", "http://"+listener.Addr().String(), "public", s.public)

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { s.schedule.Run(ctx) })
	background.Go(func() { s.follow(ctx) })
	return httpapi.Serve(ctx, listener, s)
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/metrics":
		s.metrics.page.ServeHTTP(w, r)
	case "/readyz":
		httpapi.ServeReadiness(w, s.warm || s.tried.Load())
	default:
		(*s.api.Load()).ServeHTTP(w, r)
	}
}

func (s *service) follow(ctx context.Context) {
	complaint := ""
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(reloadEvery):
		}
		s.refill()
		switch err := s.reload(ctx); {
		case err == nil:
			complaint = ""
		case err.Error() != complaint && ctx.Err() == nil:
			complaint = err.Error()
			s.Log.Error("sources not reloaded", "error", source.Redact(complaint))
		}
	}
}

// refill keeps an emptied cache from denying every name until each list's next turn.
func (s *service) refill() {
	if rebuilds := s.Crawler.DB.Rebuilds(); rebuilds != s.rebuilds {
		s.rebuilds = rebuilds
		s.Log.Warn("the cache was damaged or deleted; reading all lists again")
		s.schedule.Restart()
	}
}

// reload hides the cached lists that are no longer named. They stay in the cache,
// which other commands may share.
func (s *service) reload(ctx context.Context) error {
	sources, err := s.Sources(ctx)
	first := s.api.Load() == nil
	if err != nil || !first && slices.Equal(sources, s.sources) {
		return err
	}
	cached, err := s.Crawler.DB.Marketplaces(ctx, cache.Scope{})
	if err != nil {
		return err
	}
	hidden, read := sortOut(cached, sources)
	if first {
		s.warm = read == len(sources)
	}
	if first || !slices.Equal(hidden, s.hidden) {
		visible := cache.Scope{PublicOnly: s.public, Named: s.Published, Hidden: hidden}
		api := s.metrics.measure(httpapi.NewHandler(s.Crawler.DB, httpapi.Options{Visible: visible, Hosts: s.Hosts, Log: s.Log}))
		s.api.Store(&api)
	}
	s.sources, s.hidden = sources, hidden
	s.schedule.Set(sources)
	s.Log.Info("sources loaded", "lists", len(sources))
	return nil
}

// sortOut returns the keys of the cached lists that sources lack, and how many of the others were read.
func sortOut(cached []cache.Marketplace, sources []source.Source) (unnamed []string, read int) {
	named := make(map[string]bool, len(sources))
	for _, src := range sources {
		named[src.Key()] = true
	}
	for _, list := range cached {
		if !named[list.Key] {
			unnamed = append(unnamed, list.Key)
		} else if !list.CheckedAt.IsZero() {
			read++
		}
	}
	return unnamed, read
}

func (s *service) report(outcome indexer.Outcome, took time.Duration) {
	result, log := "unchanged", s.Log.With("source", outcome.Source.String(), "took", took.Round(time.Millisecond))
	switch {
	case outcome.Err != nil:
		result = "failed"
		log.Warn("list not read", "error", source.Redact(outcome.Err.Error()))
	case outcome.Changed:
		result = "changed"
		log.Info("list read")
	default:
		log.Debug("list unchanged")
	}
	s.metrics.refreshes.WithLabelValues(result).Observe(took.Seconds())
	if !s.tried.Load() && s.schedule.AllTried() && s.tried.CompareAndSwap(false, true) {
		s.Log.Info("all lists refreshed")
	}
}
