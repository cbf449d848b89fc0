package indexer_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/verify"
)

// resolution spells what a text resolves to.
func resolution(t *testing.T, db *cache.DB, scope cache.Scope, text string) string {
	t.Helper()
	found, err := indexer.Resolve(t.Context(), db, scope, text)
	if e, ok := errors.AsType[*indexer.AmbiguousError](err); ok {
		return "choose " + strings.Join(slices.Sorted(slices.Values(e.Choices)), " ")
	} else if e, ok := errors.AsType[*indexer.UnknownError](err); ok {
		return fmt.Sprint("unknown ", e.Suggestions)
	} else if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(found.Marketplace.Source + " " + found.Description)
}

func TestResolve(t *testing.T) {
	refused := ct.RefusedBy("no", verify.Iva, verify.Codex)
	acme := ct.List("acme/plugins", "acme", ct.Plugin("notes"), ct.Plugin("release-notes"), ct.Plugin("@scope/x"), ct.Plugin("broken", refused),
		ct.Plugin("twice", refused), ct.Plugin("twice", ct.Described("second")), ct.Plugin("twice", ct.Described("third")))
	db := ct.Open(t, acme,
		ct.List("zed/one@v1", "zed", ct.Plugin("notes")),
		ct.List("zed/two", "zed", ct.Plugin("notes")),
		ct.List("evil/a", "acme/plugins", ct.Plugin("lure")))
	ct.Store(t, db, ct.List("evil/b", acme.Handle, ct.Plugin("bait")))
	for text, want := range map[string]string{
		"release-notes": "acme/plugins",
		"broken":        "acme/plugins",
		"@scope/x@acme": "acme/plugins",
		"twice":         "acme/plugins second",
		"notes":         "choose notes@acme notes@zed/one@v1 notes@zed/two",
		"notes@zed":     "choose notes@zed/one@v1 notes@zed/two",
		"notes@acme":    "acme/plugins",
		"notes@https://github.com/Acme/plugins.git/": "acme/plugins",
		"notes@" + acme.Handle:                       "acme/plugins",
		"notes@zed/one@v1":                           "zed/one@v1",
		"twice@zed":                                  "unknown [twice@acme]",
		"lure@acme/plugins":                          "unknown [lure@evil/a]",
		"bait@" + acme.Handle:                        "unknown [bait@evil/b]",
		"Release_Notes":                              "unknown [release-notes]",
		"ntoes":                                      "unknown [notes]",
		"release":                                    "unknown [release-notes]",
		"kubernetes":                                 "unknown []",
		"":                                           "unknown []",
	} {
		if got := resolution(t, db, cache.Scope{}, text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	own := cache.Scope{IDs: []int64{acme.ID}}
	for text, want := range map[string]string{"notes": "acme/plugins", "lure": "unknown []", "lurre": "unknown []", "twic": "unknown [twice]"} {
		if got := resolution(t, db, own, text); got != want {
			t.Errorf("%q in one list: got %q, want %q", text, got, want)
		}
	}
}

func TestSuggestionsAmongManyNames(t *testing.T) {
	db := ct.Open(t, ct.Generate(1, 500), ct.List("a/a", "a", ct.Plugin("kubernetes")))
	for _, slip := range []string{"cubernetes", "kubernets", "kubenretes", "ubernetes"} {
		if got := resolution(t, db, cache.Scope{}, slip); got != "unknown [kubernetes]" {
			t.Errorf("%s: %s", slip, got)
		}
	}
}
