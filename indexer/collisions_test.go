package indexer_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/indexer"
)

func collidingLists() []*cache.Snapshot {
	return []*cache.Snapshot{
		ct.List("a/a", "a", ct.Plugin("copy", ct.Skill("own", "")), ct.Plugin("fork"), ct.Plugin("twice"), ct.Plugin("twice", ct.Forked),
			ct.Plugin("my-tool", ct.WithCode), ct.Plugin("writer", ct.Skill("draft", ""), ct.Skill("draft", "")), ct.Plugin("alone")),
		ct.List("b/b", "b", ct.Plugin("copy", ct.Skill("own", "")), ct.Plugin("fork", ct.Forked), ct.Plugin("my.tool", ct.WithCode), ct.Plugin("MyTool")),
		ct.List("c/c", "b", ct.Plugin("editor", ct.Skill("draft", "")), ct.Plugin(""), ct.Plugin("")),
	}
}

func TestCollisionsOfEveryKind(t *testing.T) {
	found, err := indexer.Collisions(t.Context(), ct.Open(t, collidingLists()...), cache.Scope{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range found {
		got = append(got, string(c.Kind)+": "+c.String())
	}
	want := []string{
		"list-name: 2 marketplaces are named b: b/b and c/c",
		"code-namespace: my-tool@a and my.tool@b share the code namespace my_tool",
		"plugin-name: copy is in a and b (the same files)",
		"plugin-name: fork is in a and b (different files)",
		"similar-name: MyTool@b, my-tool@a and my.tool@b differ only in case or punctuation",
		"duplicate-entry: twice is declared 2 times in a",
		"skill-name: the skill draft is in editor@b and writer@a",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestUnknownTreesAreNotTheSame(t *testing.T) {
	unread := func(e *cache.Entry) { e.Tree = "" }
	db := ct.Open(t, ct.List("a/a", "a", ct.Plugin("x", unread)), ct.List("b/b", "b", ct.Plugin("x", unread)))
	found, err := indexer.Collisions(t.Context(), db, cache.Scope{})
	if err != nil || len(found) != 1 || found[0].SameTree {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestCopiesOfOneListDoNotCollide(t *testing.T) {
	mirrored := ct.List("a/a", "a", ct.Plugin("x"))
	mirrored.Via = "https://index.example"
	found, err := indexer.Collisions(t.Context(), ct.Open(t, mirrored, ct.List("a/a", "a", ct.Plugin("x"))), cache.Scope{})
	if err != nil || len(found) != 0 {
		t.Errorf("got %+v, %v", found, err)
	}
}

func walkCollisions(t *testing.T, db *cache.DB, query indexer.CollisionQuery) []indexer.Collision {
	t.Helper()
	all := []indexer.Collision{}
	for {
		page, next, err := indexer.FindCollisions(t.Context(), db, query)
		if err != nil {
			t.Fatal(err)
		}
		if all, query.Cursor = append(all, page...), next; next == "" {
			return all
		}
	}
}

// Each narrow query, in pages of any size, gives what filtering all collisions gives.
func TestNarrowCollisionQueries(t *testing.T) {
	lists := append(collidingLists(), ct.List("d/d", "d", ct.Plugin("twice"), ct.Plugin("twice"), ct.Plugin("Twice")))
	db := ct.Open(t, lists...)
	all := walkCollisions(t, db, indexer.CollisionQuery{})
	expect := func(query indexer.CollisionQuery, keep func(indexer.Collision, indexer.Member) bool) {
		want := slices.DeleteFunc(slices.Clone(all), func(c indexer.Collision) bool {
			return !slices.ContainsFunc(c.Members, func(m indexer.Member) bool { return keep(c, m) })
		})
		for query.Limit = range 4 {
			if got := walkCollisions(t, db, query); !reflect.DeepEqual(got, want) {
				t.Errorf("%+v:\n got %v\nwant %v", query, got, want)
			}
		}
	}
	var ids []int64
	for _, list := range lists {
		ids = append(ids, list.ID)
		expect(indexer.CollisionQuery{Lists: []int64{list.ID}}, func(_ indexer.Collision, m indexer.Member) bool { return m.MarketplaceID == list.ID })
	}
	for _, name := range []string{"twice", "my-tool", "writer", "alone"} {
		expect(indexer.CollisionQuery{Plugin: name}, func(_ indexer.Collision, m indexer.Member) bool { return m.Plugin == name })
	}
	for _, scope := range []cache.Scope{{}, {IDs: ids}} {
		expect(indexer.CollisionQuery{Scope: scope}, func(indexer.Collision, indexer.Member) bool { return true })
		for _, kind := range indexer.CollisionKinds() {
			expect(indexer.CollisionQuery{Scope: scope, Kind: kind}, func(c indexer.Collision, _ indexer.Member) bool { return c.Kind == kind })
		}
	}
	if got := walkCollisions(t, db, indexer.CollisionQuery{Scope: cache.Scope{IDs: ids[:1]}}); len(got) != 1 || got[0].Kind != indexer.DuplicateEntry {
		t.Errorf("within one list: %v", got)
	}
}
