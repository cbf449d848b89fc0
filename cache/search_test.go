package cache_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

var (
	nowhere   = ct.RefusedBy("broken", verify.Iva, verify.Codex)
	codexOnly = ct.RefusedBy("not for Iva", verify.Iva)
)

func TestSearchRanks(t *testing.T) {
	db := ct.Open(t, ct.List("acme/plugins", "acme",
		ct.Plugin("broken-text", nowhere, ct.Described("Reads PDF")),
		ct.Plugin("pdf-broken", nowhere),
		ct.Plugin("codex-text", codexOnly, ct.Described("pdf")),
		ct.Plugin("pdf-codex", codexOnly),
		ct.Plugin("text", ct.Described("Merges PDFs.")),
		ct.Plugin("my-pdf"),
		ct.Plugin("unrelated"),
		ct.Plugin("P.D.F"),
		ct.Plugin("pdf", nowhere)))
	testenv.Equal(t, "order", names(t, db, cache.Query{Text: " pdf "}), "pdf P.D.F my-pdf text pdf-codex codex-text pdf-broken broken-text")
}

func searchable() *cache.Snapshot {
	return ct.List("acme/plugins", "acme",
		ct.Plugin("git-hub", ct.Described("Issues AND pull requests, or NEAR them")),
		ct.Plugin("tagged", func(e *cache.Entry) { e.Keywords = []string{"Kubernetes"} }),
		ct.Plugin("skilled", ct.Skill("release-notes", "Drafts a changelog")),
		ct.Plugin("ru", ct.Described("Поиск по Ёлкам")),
		ct.Plugin("zh", ct.Described("支持PDF文件的数据分析工具")),
		ct.Plugin("ja", ct.Described("データベースを検索します")),
		ct.Plugin("ko", ct.Described("문서를 번역합니다")),
		ct.Plugin("hi", ct.Described("हिन्दी अनुवाद")),
		ct.Plugin("fr", ct.Described("Résumé du café ΟΔΟΣ")),
		ct.Plugin("long", ct.Described("Donaudampfschifffahrtsgesellschaftskapitän")),
		ct.Plugin("***"))
}

func TestSearchFinds(t *testing.T) {
	db := ct.Open(t, searchable())
	for text, want := range map[string]string{
		"github": "git-hub", "hub git": "git-hub", "GIT_HUB": "git-hub", "pull req": "git-hub", "pull nothing": "",
		"kube": "tagged", "notes": "skilled", "changel": "skilled", "k": "ko tagged",
		"ПОИ": "ru", "елкам": "ru", "п": "ru",
		"数据分析": "zh", "分析": "zh", "析": "zh", "具": "zh", "pdf文件": "zh", "析分": "",
		"ベース": "ja", "ﾃﾞｰﾀ": "ja", "検索": "ja", "번역": "ko", "문서": "ko", "अनु": "hi",
		"resume": "fr", "cafe\u0301": "fr", "οδος": "fr", "Donaudampfschifffahrtsgesellschaftskapitän": "long",
		"AND": "git-hub", "OR": "git-hub", "NEAR": "git-hub", `"pull`: "git-hub", "-pull*": "git-hub", "(pull": "git-hub",
		"***": "***", "*": "", "%": "", "terms:pull": "", "§": "", "rank": "", "\x00": "", "\xff": "", "'; DROP TABLE lists; --": "",
	} {
		testenv.Equal(t, text, names(t, db, cache.Query{Text: text}), want)
	}
}

func TestFilters(t *testing.T) {
	server := func(e *cache.Entry) { e.Contents.Servers = []verify.Server{{Name: "files"}} }
	acme := ct.List("acme/plugins", "acme", ct.Plugin("x-a", ct.Skill("s", "")), ct.Plugin("x-b", codexOnly, server))
	db := ct.Open(t, acme, ct.List("zed/plugins", "zed", ct.Plugin("x-c", nowhere, ct.WithCode)), ct.List("evil/x", "acme/plugins", ct.Plugin("y")))
	for _, c := range []struct {
		query cache.Query
		want  string
	}{
		{cache.Query{Client: verify.Iva, Marketplace: "acme"}, "x-a"},
		{cache.Query{Client: verify.Iva, Verdict: verify.No}, "x-b x-c"},
		{cache.Query{Client: verify.Codex, Verdict: verify.No}, "x-c"},
		{cache.Query{Verdict: verify.No}, "x-b x-c"},
		{cache.Query{Verdict: verify.Unknown}, ""},
		{cache.Query{Has: "mcp"}, "x-b"},
		{cache.Query{Has: "code", Kind: verify.KindPlugin}, "x-c"},
		{cache.Query{Has: "skills"}, "x-a"},
		{cache.Query{Has: `" OR x`}, ""},
		{cache.Query{Kind: "other"}, ""},
		{cache.Query{Marketplace: "zed"}, "x-c"},
		{cache.Query{Marketplace: "acme/plugins"}, "x-a x-b"},
		{cache.Query{Marketplace: "https://github.com/acme/plugins.git"}, "x-a x-b"},
		{cache.Query{Marketplace: acme.Handle}, "x-a x-b"},
	} {
		testenv.Equal(t, "listing", names(t, db, c.query), c.want)
		c.query.Text = "x"
		testenv.Equal(t, "search", names(t, db, c.query), c.want)
	}
}

func generated(lists, entries int) (snapshots []*cache.Snapshot) {
	for number := range lists {
		snapshots = append(snapshots, ct.Generate(number, entries))
	}
	return snapshots
}

func randomText(random *rand.Rand) string {
	var words []string
	for range random.IntN(3) {
		word := ct.Word(random.IntN(200))
		words = append(words, word[:1+random.IntN(len(word))])
	}
	return strings.Join(words, " ")
}

func TestPagesAddUp(t *testing.T) {
	db, random := ct.Open(t, generated(12, 9)...), rand.New(rand.NewPCG(1, 2))
	for range 40 {
		query := cache.Query{Text: randomText(random)}
		want, got := rows(t, db, query), []cache.Row{}
		for query.Limit = 1 + random.IntN(20); ; {
			page, next, err := db.Plugins(t.Context(), query)
			testenv.Must(t, err)
			if got, query.Cursor = append(got, page...), next; next == "" {
				break
			}
			testenv.Equal(t, "page size", len(page), query.Limit)
		}
		testenv.Equal(t, query.Text, got, want)
	}
	if _, _, err := db.Plugins(t.Context(), cache.Query{Cursor: "nonsense"}); !errors.Is(err, cache.ErrBadCursor) {
		t.Errorf("a bad cursor: %v", err)
	}
}

func TestCursorSurvivesARefresh(t *testing.T) {
	db := ct.Open(t, ct.List("m/m", "m", ct.Plugin("a"), ct.Plugin("b"), ct.Plugin("c")))
	_, next, err := db.Plugins(t.Context(), cache.Query{Limit: 2})
	testenv.Must(t, err)
	ct.Store(t, db, ct.List("a/a", "before", ct.Plugin("x")), ct.List("m/m", "m", ct.Plugin("a"), ct.Plugin("b", nowhere), ct.Plugin("c")))
	testenv.Equal(t, "rest", names(t, db, cache.Query{Cursor: next}), "c")
}

func candidates(snapshots ...*cache.Snapshot) (all []cache.Searchable) {
	for _, s := range snapshots {
		for i := range s.Entries {
			all = append(all, cache.Searchable{Row: s.Row(&s.Entries[i]), Words: strings.Join(s.Entries[i].Words(), " ")})
		}
	}
	return all
}

// Match is a plain scan, so it is also a model of what the index must answer, whatever its history.
func TestIndexAgreesWithAScan(t *testing.T) {
	snapshots, random := generated(20, 8), rand.New(rand.NewPCG(3, 4))
	db := ct.Open(t, snapshots...)
	for round := range 150 {
		changed := snapshots[random.IntN(len(snapshots))]
		changed.Entries = append(changed.Entries[:random.IntN(len(changed.Entries)+1)], ct.Generate(100+round, random.IntN(6)).Entries...)
		ct.Store(t, db, changed)
		text := "c " + randomText(random)
		testenv.Equal(t, text, names(t, db, cache.Query{Text: text}), namesOf(cache.Match(candidates(snapshots...), text)))
	}
}

func FuzzSearch(f *testing.F) {
	s := searchable()
	db, all := ct.Open(f, s), candidates(s)
	for _, seed := range []string{"git", `"a" NOT (b`, "数据 п", strings.Repeat("a b c d e f g h i j k l m n o p q r s t u v w x y z 1 2 3 4 5 6 7 8 ", 9)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := names(t, db, cache.Query{Text: text}); strings.TrimSpace(text) != "" {
			testenv.Equal(t, text, got, namesOf(cache.Match(all, text)))
		}
	})
}
