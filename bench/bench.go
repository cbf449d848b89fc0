package main

import (
	"log"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

const (
	latency           = 40 * time.Millisecond
	megabitsPerSecond = 100
)

// bench is what a suite works with.
type bench struct {
	*scope
	runs   int
	report *report
}

// contender is one way to do some work. Its run may keep scratch folders in the scope, which lasts one run.
type contender struct {
	name string
	run  func(*scope) cost
}

// corpus serves the corpus over the imitated network.
func (b *bench) corpus() *gittest.Host {
	return corpustest.NewHost(b, gittest.WithLatency(latency), gittest.WithBandwidth(megabitsPerSecond))
}

// quick is the same bench with more runs, for work short enough to drown in noise.
func (b *bench) quick() *bench {
	return &bench{scope: b.scope, runs: 5 * b.runs, report: b.report}
}

// compare runs the two in turn, so that both meet the same load, and reports their medians and the targets.
func (b *bench) compare(work string, ours, peer contender, targets ...target) {
	log.Printf("%s: %s and %s, %d runs each", work, ours.name, peer.name, b.runs)
	var ourRuns, peerRuns []cost
	for range b.runs {
		b.within(func(s *scope) { ourRuns = append(ourRuns, ours.run(s)) })
		b.within(func(s *scope) { peerRuns = append(peerRuns, peer.run(s)) })
	}
	ourCost, peerCost := median(ourRuns), median(peerRuns)
	b.report.addCost(work, ours.name, ourCost)
	b.report.addCost(work, peer.name, peerCost)
	for _, judge := range targets {
		b.report.addOutcome(work, judge(ourCost, peerCost))
	}
}
