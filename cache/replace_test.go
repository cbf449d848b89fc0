package cache_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

func rows(t testing.TB, db *cache.DB, query cache.Query) []cache.Row {
	t.Helper()
	found, _, err := db.Plugins(t.Context(), query)
	testenv.Must(t, err)
	return found
}

func namesOf(found []cache.Row) string {
	var names []string
	for _, r := range found {
		names = append(names, r.Name)
	}
	return strings.Join(names, " ")
}

func names(t testing.TB, db *cache.DB, query cache.Query) string {
	t.Helper()
	return namesOf(rows(t, db, query))
}

func onlyList(t testing.TB, db *cache.DB) cache.Marketplace {
	t.Helper()
	lists, err := db.Marketplaces(t.Context(), cache.Scope{})
	testenv.Must(t, err)
	if len(lists) != 1 {
		t.Fatalf("want one list, got %+v", lists)
	}
	return lists[0]
}

func listAt(at time.Time, plugin string) *cache.Snapshot {
	s := ct.List("acme/plugins", "acme", ct.Plugin(plugin))
	s.CheckedAt = at
	return s
}

func TestSnapshotRoundTrip(t *testing.T) {
	s := ct.Generate(1, 30)
	s.Raw = []byte("\xef\xbb\xbf{}")
	s.Findings = []verify.Finding{{Rule: "r", Severity: verify.Warning, Message: "m"}}
	s.Basis = cache.Basis{Rules: 3, Partial: true, Refs: []cache.Ref{{URL: "https://example.com/a", Name: "main", Commit: ct.Hash("a")}}}
	db := ct.Open(t, s)

	got, err := db.Snapshot(t.Context(), s.ID)
	testenv.Must(t, err)
	testenv.Equal(t, "snapshot", got, s)
	list, basis, err := db.Basis(t.Context(), s.Key)
	testenv.Must(t, err)
	testenv.Equal(t, "list", list, s.Marketplace)
	testenv.Equal(t, "basis", basis, s.Basis)
	for i, row := range rows(t, db, cache.Query{}) {
		want := s.Row(&s.Entries[i])
		want.Position = i
		testenv.Equal(t, "row", row, want)
	}
}

func TestCounts(t *testing.T) {
	unknown := func(e *cache.Entry) {
		e.Clients = verify.Verdicts{verify.Iva: verify.Unknown, verify.Codex: verify.Unknown}
	}
	db := ct.Open(t, ct.List("acme/plugins", "acme", ct.Plugin("a"), ct.Plugin("b", ct.RefusedBy("x", verify.Iva)), ct.Plugin("c", unknown)))
	testenv.Equal(t, "counts", onlyList(t, db).Counts, cache.Counts{Entries: 3, Installable: map[verify.Client]int{verify.Iva: 1, verify.Codex: 2}, Unknown: 1})
}

func TestDigestIsTheHashOfWhatIsReadBack(t *testing.T) {
	for _, text := range []string{"plain", "bad \xff byte", `\ufffd`, "nul \x00", "<&>\u2028"} {
		s := ct.List("acme/plugins", text, ct.Plugin(text, ct.Described(text)))
		got, err := ct.Open(t, s).Snapshot(t.Context(), s.ID)
		testenv.Must(t, err)
		testenv.Equal(t, text, fmt.Sprintf("%x", sha256.Sum256(got.Encode())), got.Digest)
		testenv.Equal(t, text, len(got.Encode()), got.Size)
	}
}

func TestDigestFollowsContentNotTime(t *testing.T) {
	first, later, changed := listAt(ct.CheckedAt(), "a"), listAt(time.Now(), "a"), listAt(time.Now(), "b")
	later.Error = "down"
	ct.Open(t, first, later, changed)
	if first.Digest != later.Digest || first.Digest == changed.Digest || first.ID != changed.ID {
		t.Errorf("digests %s, %s, %s", first.Digest, later.Digest, changed.Digest)
	}
}

func TestReplaceLeavesNothingOfTheOldSnapshot(t *testing.T) {
	db := ct.Open(t,
		ct.List("acme/plugins", "acme", ct.Plugin("apple"), ct.Plugin("kept"), ct.Plugin("pear"), ct.Plugin("plum")),
		ct.List("acme/plugins.git", "acme", ct.Plugin("cherry"), ct.Plugin("kept")))
	testenv.Equal(t, "rows", names(t, db, cache.Query{}), "cherry kept")
	for text, want := range map[string]string{"app": "", "p": "", "cher": "cherry", "kep": "kept"} {
		testenv.Equal(t, text, names(t, db, cache.Query{Text: text}), want)
	}
}

func TestOlderCrawlLoses(t *testing.T) {
	now := time.Now()
	db := ct.Open(t, listAt(now.Add(-time.Second), "new"), listAt(now.Add(-time.Minute), "old"))
	key := onlyList(t, db).Key
	testenv.Must(t, db.Confirm(t.Context(), cache.Outcome{Key: key, At: now.Add(-time.Minute), Error: "late news"}, cache.Outcome{Key: key, At: now.Add(-time.Hour)}))
	testenv.Equal(t, "rows", names(t, db, cache.Query{}), "new")
	if list := onlyList(t, db); list.Error != "" || !list.CheckedAt.Equal(now.Add(-time.Second)) {
		t.Errorf("an old outcome was recorded: %+v", list)
	}
}

func TestClockThatJumpedBack(t *testing.T) {
	db := ct.Open(t, listAt(time.Now().AddDate(1, 0, 0), "before"), listAt(time.Now(), "after"))
	testenv.Equal(t, "rows", names(t, db, cache.Query{}), "after")
}

func TestFailureKeepsTheSnapshot(t *testing.T) {
	s := listAt(ct.CheckedAt(), "a")
	db := ct.Open(t, s)
	testenv.Must(t, db.Confirm(t.Context(), cache.Outcome{Key: s.Key, Error: "https://me:secret@example.com/x is down"}))
	list := onlyList(t, db)
	testenv.Equal(t, "error", list.Error, "https://example.com/x is down")
	testenv.Equal(t, "time", list.CheckedAt, ct.CheckedAt())
	testenv.Equal(t, "stale", rows(t, db, cache.Query{})[0].Stale, true)

	testenv.Must(t, db.Confirm(t.Context(), cache.Outcome{Key: s.Key}))
	if list = onlyList(t, db); list.Error != "" || !list.CheckedAt.After(ct.CheckedAt()) || rows(t, db, cache.Query{})[0].Stale {
		t.Errorf("after a success: %+v", list)
	}
}

func TestListNeverRead(t *testing.T) {
	db := ct.Open(t)
	testenv.Must(t, db.Confirm(t.Context(), cache.Outcome{Key: "k", Source: "a/b", Error: "down"}, cache.Outcome{Key: "lost", Source: "c/d"}))
	if list := onlyList(t, db); list.Source != "a/b" || list.Error != "down" || !list.CheckedAt.IsZero() {
		t.Errorf("got %+v", list)
	}
	if _, _, err := db.Basis(t.Context(), "k"); !errors.Is(err, cache.ErrNotFound) {
		t.Errorf("Basis: %v", err)
	}
}

func TestCopiesAndRemove(t *testing.T) {
	crawled, mirrored, other := listAt(ct.CheckedAt(), "ours"), listAt(ct.CheckedAt(), "theirs"), ct.List("b/b", "b", ct.Plugin("other"))
	mirrored.Via = "https://index.example"
	db := ct.Open(t, mirrored, other)
	testenv.Equal(t, "only a mirrored copy", names(t, db, cache.Query{}), "theirs other")
	if _, _, err := db.Basis(t.Context(), crawled.Key); !errors.Is(err, cache.ErrNotFound) {
		t.Errorf("a mirrored copy passed for a crawled one: %v", err)
	}
	ct.Store(t, db, crawled)
	testenv.Equal(t, "each list once", names(t, db, cache.Query{}), "ours other")
	testenv.Equal(t, "by id", names(t, db, cache.Query{Scope: cache.Scope{IDs: []int64{mirrored.ID}}}), "theirs")
	testenv.Equal(t, "no ids", names(t, db, cache.Query{Scope: cache.Scope{IDs: []int64{}}}), "")
	copies, err := db.Copies(t.Context(), []string{crawled.Key})
	testenv.Must(t, err)
	testenv.Equal(t, "copies", copies, []cache.Marketplace{crawled.Marketplace, mirrored.Marketplace})

	testenv.Must(t, db.Remove(t.Context(), crawled.Key))
	testenv.Equal(t, "after Remove", names(t, db, cache.Query{}), "other")
	testenv.Equal(t, "search after Remove", names(t, db, cache.Query{Text: "o"}), "other")
	if _, err := db.Snapshot(t.Context(), crawled.ID); !errors.Is(err, cache.ErrNotFound) {
		t.Errorf("Snapshot: %v", err)
	}
}

func TestMarketplacePages(t *testing.T) {
	db := ct.Open(t, ct.List("a/1", "same"), ct.List("a/2", "same"), ct.List("a/3", "same"), ct.List("a/4", "first"), ct.List("a/5", ""))
	all, err := db.Marketplaces(t.Context(), cache.Scope{})
	testenv.Must(t, err)
	var paged []cache.Marketplace
	for query := (cache.ListQuery{Limit: 2}); ; {
		page, next, err := db.FindMarketplaces(t.Context(), query)
		testenv.Must(t, err)
		if paged, query.Cursor = slices.Concat(paged, page), next; next == "" {
			break
		}
	}
	testenv.Equal(t, "count", len(all), 5)
	testenv.Equal(t, "pages", paged, all)
}

func TestRowsExplainThemselves(t *testing.T) {
	db := ct.Open(t, ct.List("a/a", "a", ct.Plugin("x", ct.Skill("trace", ""), ct.RefusedBy("names differ", verify.Iva))))
	row := rows(t, db, cache.Query{})[0]
	testenv.Equal(t, "summary", row.Summary, "skills: trace")
	testenv.Equal(t, "reasons", row.Reasons, map[verify.Client]cache.Reason{verify.Iva: {Rule: "name-mismatch", Message: "names differ"}})
}

// A stored digest must stay the hash of what Encode gives. If this fails, the
// encoding has changed: add a migration that drops the snapshots, then update the hash.
func TestEncodingIsPinned(t *testing.T) {
	s := ct.List("a/a", "a", ct.Plugin("x", ct.Skill("s", ""), ct.RefusedBy("m", verify.Iva), func(e *cache.Entry) {
		e.Contents.Servers, e.Contents.Services = []verify.Server{{}}, []verify.Service{{}}
	}))
	testenv.Equal(t, "hash", ct.Hash(string(s.Encode())), "048eb2165a990652d862c589b463140f01cd2e6c")
}
