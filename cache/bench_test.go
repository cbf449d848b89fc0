package cache_test

import (
	"os"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func BenchmarkOpenAndList420(b *testing.B) {
	path := closedCache(b, generated(10, 42)...)
	for b.Loop() {
		db, err := cache.Open(path)
		testenv.Must(b, err)
		testenv.Equal(b, "rows", len(rows(b, db, cache.Query{})), 420)
		testenv.Must(b, db.Close())
	}
	info, err := os.Stat(path)
	testenv.Must(b, err)
	b.ReportMetric(float64(info.Size())/1e6, "MB")
}

func BenchmarkReplace1000(b *testing.B) {
	bare := ct.Generate(1, 1000)
	for i := range bare.Entries {
		bare.Entries[i].Contents.Skills = nil
	}
	for name, s := range map[string]*cache.Snapshot{"new": ct.Generate(1, 1000), "new without skills": bare} {
		b.Run(name, func(b *testing.B) {
			db := ct.Open(b)
			for b.Loop() {
				s.Key += "x"
				ct.Store(b, db, s)
			}
		})
	}
	b.Run("next commit", func(b *testing.B) {
		s := ct.Generate(1, 1000)
		db := ct.Open(b, s)
		for b.Loop() {
			s.Commit = ct.Hash(s.Commit)
			for i := range s.Entries {
				s.Entries[i].Commit = s.Commit
			}
			ct.Store(b, db, s)
		}
	})
}
