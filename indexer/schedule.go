package indexer

import (
	"context"
	"hash/crc32"
	"math"
	"sync"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

const (
	// firstRetry is doubled at each failure, up to longestBackOff intervals.
	firstRetry     = time.Minute
	longestBackOff = 8
)

// Schedule keeps lists fresh. Each is refreshed when it is first named, and then
// once an interval at a moment of its own, so that hosts see an even load.
// A failing list is tried less and less often.
type Schedule struct {
	crawler *Crawler
	every   time.Duration
	report  func(Outcome, time.Duration)

	mu    sync.Mutex
	lists map[string]*turn
}

// turn is one list's place in the schedule.
type turn struct {
	source   source.Source
	due      time.Time
	running  bool
	tried    bool
	failures int
}

// NewSchedule calls report after each attempt, with how long it took, from many goroutines.
func NewSchedule(crawler *Crawler, every time.Duration, report func(Outcome, time.Duration)) *Schedule {
	return &Schedule{crawler: crawler, every: every, report: report}
}

// Set replaces the lists. Those that stay keep their turn.
func (s *Schedule) Set(sources []source.Source) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lists := make(map[string]*turn, len(sources))
	for _, src := range sources {
		t := s.lists[src.Key()]
		// Another spelling may bring other credentials, which deserve a try at once.
		if t == nil || t.source != src {
			t = &turn{source: src}
		}
		lists[src.Key()] = t
	}
	s.lists = lists
}

// Restart makes every list due at once.
func (s *Schedule) Restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, t := range s.lists {
		s.lists[key] = &turn{source: t.source}
	}
}

// Standing counts the lists in a schedule.
type Standing struct{ Lists, Failing int }

// Standing tells how the lists are doing.
func (s *Schedule) Standing() Standing {
	s.mu.Lock()
	defer s.mu.Unlock()
	standing := Standing{Lists: len(s.lists)}
	for _, t := range s.lists {
		if t.failures > 0 {
			standing.Failing++
		}
	}
	return standing
}

// AllTried reports whether every list has had an attempt. It is cheap while many have not.
func (s *Schedule) AllTried() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.lists {
		if !t.tried {
			return false
		}
	}
	return true
}

// Run refreshes lists as they fall due, until ctx ends and all work has stopped.
func (s *Schedule) Run(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	slots := make(chan struct{}, listsAtOnce)
	tick := time.NewTicker(max(min(s.every/4, time.Second/2), time.Millisecond))
	defer tick.Stop()
	for ctx.Err() == nil {
		session := s.crawler.Git.Session()
		for _, t := range s.takeDue() {
			slots <- struct{}{}
			work.Go(func() {
				defer func() { <-slots }()
				s.attempt(ctx, session, t)
			})
		}
		select {
		case <-ctx.Done():
		case <-tick.C:
		}
	}
}

func (s *Schedule) takeDue() (due []*turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, t := range s.lists {
		if !t.running && !t.due.After(now) {
			t.running = true
			due = append(due, t)
		}
	}
	return due
}

func (s *Schedule) attempt(ctx context.Context, session *gitfs.Session, t *turn) {
	start := time.Now()
	outcome, err := s.crawler.refresh(ctx, s.crawler.reading(session, t.source), start)
	if err == nil {
		err = s.crawler.confirm(ctx, []Outcome{outcome})
	}
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		outcome = Outcome{Source: t.source, Err: err}
	}
	s.mu.Lock()
	t.due = time.Now().Add(t.rest(s.every, outcome.Err != nil))
	t.running, t.tried = false, true
	s.mu.Unlock()
	s.report(outcome, time.Since(start))
}

// rest is how long a list waits after an attempt.
func (t *turn) rest(every time.Duration, failed bool) time.Duration {
	if failed {
		t.failures++
		return time.Duration(min(math.Ldexp(float64(min(every, firstRetry)), t.failures), float64(every)*longestBackOff))
	}
	inRhythm := t.tried && t.failures == 0
	if t.failures = 0; inRhythm {
		return every
	}
	// Lists that start or recover together part ways here.
	return time.Duration(float64(every) * float64(crc32.ChecksumIEEE([]byte(t.source.Key()))) / math.MaxUint32)
}
