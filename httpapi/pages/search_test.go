package pages_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/internal/browsertest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

func worldly() *cache.Snapshot {
	list := ct.List("acme/world", "world", ct.Plugin("pdf-tools", ct.RefusedBy("no", verify.Iva, verify.Codex)), ct.Plugin("PDF_Tools"), ct.Plugin("pdf"), ct.Plugin("???"))
	for i, text := range []string{
		"Поиск по документам, Ёлка и йогурт", "数据库查询工具 mysql接口", "データベースのサーバー", "한국어 검색", "ค้นหาเอกสาร", "ΟΔΟΣ Αθήνας", "Straße İstanbul ǅ ﬁle ᾳ",
		"ＦＵＬＬ width café", "खोज उपकरण", "بحث سريع", "𐐀𐐁 𠀀𠀁 ꭰ \ufa0e", "✈️ flights", "supercalifragilisticexpialidocious constructor __proto__",
	} {
		list.Entries = append(list.Entries, ct.Plugin(fmt.Sprint("text", i), ct.Described(text)), ct.Plugin(text))
	}
	return list
}

func typedQueries(lists []*cache.Snapshot) []string {
	texts := []string{"", " ", "pdf-tools", " PDF tools ", "pdf", "p", "???", "-", `"`, "a OR b", "*", "§pdf", "¤0rank", "=pdf", "елка", "ЙОГ", "库查", "询", "οδοσ", "strasse", "istanbul", "\ufeffpdf", "\u0085pdf"}
	random := rand.New(rand.NewPCG(1, 2))
	for _, list := range lists {
		for _, e := range list.Entries[:min(len(list.Entries), 30)] {
			runes := []rune(e.Name + " " + e.Description)
			start := random.IntN(len(runes))
			part := string(runes[start:min(len(runes), start+1+random.IntN(12))])
			texts = append(texts, e.Name, part, strings.ToUpper(part), string(runes[:min(len(runes), 2)]))
		}
	}
	return texts
}

func TestTheExportsSearchRanksAsTheServerDoes(t *testing.T) {
	// Equal ranks come in the order of storing on a server, and of listing in an export. These are stored as listed.
	lists := slices.Concat(generated(3, 150), []*cache.Snapshot{worldly()})
	slices.SortFunc(lists, func(a, b *cache.Snapshot) int { return strings.Compare(a.Name, b.Name) })
	c := publish(t, lists...)
	all, _, err := c.db.Plugins(t.Context(), cache.Query{})
	testenv.Must(t, err)
	page := browsertest.New(t)
	page.Open(c.static)
	if files := browsertest.Eval[int](page, `SearchIndex.open(search.dataset.index).then(index => (window.index = index).head.terms.length)`); files < 3 {
		t.Fatalf("the terms fill only %d files", files)
	}
	filters := []cache.Query{{}, {}, {Client: verify.Iva}, {Has: "skills", Client: verify.Codex}, {Kind: verify.KindPlugin}}
	found := 0
	for i, text := range typedQueries(lists) {
		query := filters[i%len(filters)]
		query.Text, query.Ranked = text, true
		rows, _, err := c.db.Plugins(t.Context(), query)
		testenv.Must(t, err)
		arguments, err := json.Marshal([]any{text, append([]string{}, query.Terms()...)})
		testenv.Must(t, err)
		got := browsertest.Eval[[]int](page, fmt.Sprintf(`index.find(...%s)`, arguments))
		if !slices.EqualFunc(got, rows, func(n int, row cache.Row) bool {
			return all[n].MarketplaceID == row.MarketplaceID && all[n].Position == row.Position
		}) {
			t.Errorf("%s: the export finds %d and the server %d, or in another order", arguments, len(got), len(rows))
		}
		found += min(len(rows), 1)
	}
	if found < 200 {
		t.Errorf("only %d searches found anything", found)
	}
}

const shownLinks = `[...document.querySelectorAll(".card a")].map(a => a.getAttribute("href"))`

func TestASearchHasAnAddressAndPagesEvenOnADisk(t *testing.T) {
	c := publish(t, generated(1, 130)...)
	lists, err := c.db.Marketplaces(t.Context(), cache.Scope{})
	testenv.Must(t, err)
	search := "index.html?" + url.Values{"client": {"codex"}, "marketplace": {lists[0].Handle}}.Encode()
	page := browsertest.New(t)
	var first []string
	for _, site := range []string{c.live, c.static, "file://" + c.folder + "/"} {
		var links []string
		for page.Open(site + search); ; page.Follow("[rel=next]") {
			page.WaitFor(`!results.ariaBusy`)
			links = append(links, browsertest.Eval[[]string](page, shownLinks)...)
			if browsertest.Eval[bool](page, `!document.querySelector("[rel=next]")`) {
				break
			}
		}
		if first == nil {
			first = links
		}
		if len(links) != lists[0].Counts.Installable[verify.Codex] || len(links) <= 50 || !slices.Equal(links, first) {
			t.Errorf("%s shows %d entries", site, len(links))
		}
		if chosen := browsertest.Eval[string](page, `search.client.value`); chosen != "codex" {
			t.Errorf("%s shows the filter as %q", site, chosen)
		}
	}
}

func TestASearchThatFailsSaysSo(t *testing.T) {
	c := publish(t, worldly())
	testenv.Must(t, os.RemoveAll(filepath.Join(c.folder, "search")))
	page := browsertest.New(t)
	page.Open(c.static + "?q=pdf")
	page.WaitFor(`document.body.innerText.includes("The search failed") && !document.body.innerText.includes("Nothing found")`)
}

func TestMarkupStaysTextInABrowser(t *testing.T) {
	c := publish(t, awkward()...)
	page := browsertest.New(t)
	page.Resize(320, 700)
	const faults = `[...document.querySelectorAll('main img:not(.badge img), script:not([src]), a:not([href^="https://"])')]
		.filter(e => e.origin != location.origin).map(e => e.outerHTML)
		.concat(document.documentElement.scrollWidth > innerWidth ? ["the page is too wide"] : [])`
	for _, site := range []string{c.live, c.static} {
		page.Open(site + "?q=" + url.QueryEscape(markup))
		page.WaitFor(`!results.ariaBusy`)
		for _, next := range []string{".card a", ".heading a", `.bar a[href$="lists/index.html"]`, `.bar a[href$="collisions/index.html"]`, ".brand"} {
			text := browsertest.Eval[string](page, `document.body.innerText`)
			if found := browsertest.Eval[[]string](page, faults); len(found) > 0 || !strings.Contains(text, markup) {
				t.Errorf("before %s: %q in\n%s", next, found, text)
			}
			page.Follow(next)
		}
	}
	if errors := page.Errors(); len(errors) > 0 {
		t.Errorf("console: %q", errors)
	}
}
