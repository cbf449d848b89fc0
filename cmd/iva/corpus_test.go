package main

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/verify"
)

// sweep counts what came of trying entries, each alone.
type sweep struct {
	whole                                     bool
	installed, refused, converted, withSkills atomic.Int32
}

// TestGreenMeansItInstalls tries a sample of the corpus; scripts/sweep-installs tries all of it.
func TestGreenMeansItInstalls(t *testing.T) {
	t.Parallel()
	host, s := corpustest.NewHost(t), &sweep{whole: os.Getenv("SWEEP_ALL") == "1"}
	t.Run("lists", func(t *testing.T) {
		for i, list := range corpustest.Lists(t) {
			if s.whole || i%16 == 0 || list == "smixs/iva-plugins" {
				t.Run(list, func(t *testing.T) {
					t.Parallel()
					s.tryList(ownerOf(t, clitest.On(t, host)), list)
				})
			}
		}
	})
	t.Logf("%d installed; %d refused for the listed reason, of which %d install with --convert, %d with skills",
		s.installed.Load(), s.refused.Load(), s.converted.Load(), s.withSkills.Load())
	if s.installed.Load() == 0 || s.withSkills.Load() == 0 || s.whole && s.withSkills.Load() < 500 {
		t.Error("too few")
	}
}

func (s *sweep) tryList(o owner, list string) {
	o.write(gittest.Files{"custom/plugins.json": `{"marketplaces": ["` + list + `"]}`})
	var listing catalog.Listing
	available(o.Shell).OK().JSON(&listing)
	declared := map[string]int{}
	for _, offer := range listing.Plugins {
		declared[offer.Name]++
	}
	for i, offer := range listing.Plugins {
		switch {
		case offer.Clients[verify.Iva] == verify.Yes:
			o.plugin("add", offer.Name).OK()
			o.plugin("remove", offer.Name).OK()
			s.installed.Add(1)
		// A name that reads as a source cannot be asked for.
		case declared[offer.Name] == 1 && !strings.ContainsAny(strings.ReplaceAll(offer.Name, ": ", ""), "/@:") && (s.whole || i < 2):
			s.tryRefused(o, offer)
		}
	}
}

func (s *sweep) tryRefused(o owner, offer catalog.Offer) {
	refusal := o.plugin("add", offer.Name).Says(offer.Reasons[verify.Iva].Message)
	expect(o.t, offer.Name+" installed", refusal.Code == 0, false)
	s.refused.Add(1)
	if result := o.plugin("add", offer.Name, "--convert"); result.Code != 0 {
		// Only a plugin's size cannot be told beforehand.
		if strings.Contains(refusal.Stderr, "--convert") {
			result.Says("too large")
		}
		return
	}
	refusal.Says("--convert")
	s.converted.Add(1)
	if len(o.status(offer.Name).Contents.Skills) > 0 {
		s.withSkills.Add(1)
	}
	o.plugin("remove", offer.Name).OK()
}
