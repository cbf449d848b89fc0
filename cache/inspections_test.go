package cache_test

import (
	"maps"
	"slices"
	"testing"

	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

func TestInspectionsAreKeptByTreeAndRules(t *testing.T) {
	db, kept := ct.Open(t), map[string]*verify.Plugin{"tree": {}}
	testenv.Must(t, db.KeepInspections(t.Context(), 1, kept))
	for rules, want := range map[int]map[string]*verify.Plugin{1: kept, 2: {}} {
		got, err := db.Inspections(t.Context(), rules, []string{"tree", "other"})
		testenv.Must(t, err)
		testenv.Equal(t, "inspections", got, want)
	}
}

func TestUnusedInspectionsArePruned(t *testing.T) {
	const twoDays = "2 * 86400 * 1000000000"
	for _, shift := range []string{"-" + twoDays, "+" + twoDays} {
		used := ct.Plugin("used")
		path := closedCache(t, ct.List("a/a", "a", used))
		db := ct.OpenAt(t, path)
		testenv.Must(t, db.KeepInspections(t.Context(), 1, map[string]*verify.Plugin{used.Tree: {}, "unused": {}}))
		execute(t, path, `UPDATE state SET pruned_at = pruned_at`+shift+`; UPDATE inspections SET kept_at = kept_at`+shift)
		testenv.Must(t, db.KeepInspections(t.Context(), 1, map[string]*verify.Plugin{"recent": {}}))
		got, err := db.Inspections(t.Context(), 1, []string{used.Tree, "unused", "recent"})
		testenv.Must(t, err)
		testenv.Equal(t, "kept", slices.Sorted(maps.Keys(got)), []string{used.Tree, "recent"})
	}
}
