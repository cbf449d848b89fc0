package pages_test

import (
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/httpapi"
	"github.com/marketplace-index/marketplace-index/httpapi/export"
	"github.com/marketplace-index/marketplace-index/httpapi/pages"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/extension"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/part"
)

const (
	base   = "/some/base/"
	markup = `"'></title></code><img src=x onerror=alert(1)><script>alert(1)</script>`
)

// catalogue is one cache, served and exported under a base path.
type catalogue struct {
	db                   *cache.DB
	folder, live, static string
}

func publish(t *testing.T, lists ...*cache.Snapshot) catalogue {
	t.Helper()
	c := catalogue{db: ct.Open(t, lists...), folder: t.TempDir()}
	_, err := export.Write(t.Context(), c.db, c.folder, export.Options{})
	testenv.Must(t, err)
	host := func(handler http.Handler) string {
		server := httptest.NewServer(http.StripPrefix(strings.TrimSuffix(base, "/"), handler))
		t.Cleanup(server.Close)
		return server.URL + base
	}
	c.live = host(httpapi.NewHandler(c.db, httpapi.Options{Visible: cache.Scope{PublicOnly: true}}))
	c.static = host(http.FileServer(http.Dir(c.folder)))
	return c
}

func get(t *testing.T, address string) (status int, header http.Header, body string) {
	t.Helper()
	reply, err := http.Get(address)
	testenv.Must(t, err)
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	testenv.Must(t, err)
	return reply.StatusCode, reply.Header, string(data)
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

const cardLink = `<h3><a href="(?:\.\./)*([^"]*)"`

// crawl follows every link within a site, and returns its files by path.
func crawl(t *testing.T, site string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for queue := []string{site + "index.html"}; len(queue) > 0; queue = queue[1:] {
		name := strings.TrimPrefix(queue[0], site)
		if _, seen := files[name]; seen {
			continue
		}
		status, _, body := get(t, queue[0])
		if files[name] = body; status != http.StatusOK {
			t.Errorf("%s answers %d", queue[0], status)
		}
		from, err := url.Parse(queue[0])
		testenv.Must(t, err)
		for _, link := range captures(` (?:href|src)="([^"#]+)"`, body) {
			to, err := from.Parse(link)
			testenv.Must(t, err)
			if strings.HasPrefix(to.String(), site) {
				queue = append(queue, to.String())
			} else if !strings.HasPrefix(link, "https://") {
				t.Errorf("%s links to %s", queue[0], link)
			}
		}
	}
	return files
}

func asExtension(e *cache.Entry) {
	e.Kind, e.ID, e.Format, e.Clients = verify.KindExtension, e.Name, "", verify.Verdicts{verify.OpenChamber: verify.Yes}
	e.Permissions = []string{"network"}
	e.Extension = &extension.Summary{Title: markup, MinHost: markup, Commands: []string{markup},
		Permissions: []manifest.Permission{{Name: "network", Sentence: "Contacts these hosts.", Scope: []string{markup}}}}
}

func TestAnExtensionsPageShowsItsPermissions(t *testing.T) {
	c := publish(t, ct.List("acme/mixed", "mixed", ct.Plugin("plain"), ct.Plugin("panel", asExtension)))
	_, _, results := get(t, c.live+"?kind=extension")
	links := captures(cardLink, results)
	if len(links) != 1 {
		t.Fatalf("extensions: %q", links)
	}
	_, _, page := get(t, c.static+links[0])
	for _, want := range []string{"OpenChamber installs it", "iva extension add panel@mixed", "Contacts these hosts.", "/" + markup} {
		if !strings.Contains(html.UnescapeString(page), want) {
			t.Errorf("want %q in\n%s", want, page)
		}
	}
}

// awkward has markup in every field that a list controls, and names that make poor paths.
func awkward() []*cache.Snapshot {
	everywhere := func(e *cache.Entry) {
		e.Description, e.Version, e.Keywords, e.Dir = markup, markup, []string{markup, "javascript:alert(1)"}, markup
		e.Target = verify.Target{Kind: verify.TargetGit, URL: "javascript:alert(1)", Path: markup, Ref: markup}
		e.Contents.Servers = []part.Server{{Name: markup, URL: "javascript:alert(1)", Headers: []string{markup}}, {Name: "run", Command: markup}}
		e.Contents.Services = []part.Service{{Name: markup, Command: "node", Args: []string{markup}}}
		e.Contents.Hooks, e.Contents.Commands, e.Contents.Code = []string{markup}, []string{markup}, true
	}
	list := ct.List("acme/awkward", markup, ct.Plugin(markup, everywhere, ct.Skill(markup, markup), ct.RefusedBy(markup, verify.Iva)))
	list.DisplayName, list.Description = markup, markup
	list.Entries = append(list.Entries, ct.Plugin("panel", asExtension), ct.Plugin("rival", asExtension))
	for _, name := range []string{"", "", "twice", "twice", "Case", "case", "../../up", "/abs", ".", "index", "con", "a?b#c%2e", "\u202egpj.exe", "新", "旧", strings.Repeat("long", 500)} {
		list.Entries = append(list.Entries, ct.Plugin(name))
	}
	return []*cache.Snapshot{list, ct.List("acme/other", markup, ct.Plugin(markup, ct.Forked), ct.Plugin("case"), ct.Plugin("third", ct.Skill(markup, "")))}
}

func generated(lists, entries int) (snapshots []*cache.Snapshot) {
	for number := range lists {
		snapshots = append(snapshots, ct.Generate(number, entries))
	}
	return snapshots
}

func TestLinksAloneReachEveryEntryAndBothSitesAgree(t *testing.T) {
	lists := slices.Concat(awkward(), generated(60, 2), []*cache.Snapshot{ct.List("acme/empty", "empty")})
	c := publish(t, lists...)
	live, static := crawl(t, c.live), crawl(t, c.static)
	entries, pagesWanted := 0, 0
	for _, list := range lists {
		names := map[string]bool{}
		for _, e := range list.Entries {
			names[e.Name] = true
		}
		entries, pagesWanted = entries+len(list.Entries), pagesWanted+len(names)
	}
	browse := func(files map[string]string, next func(name, link string) string) (links []string) {
		for name := "index.html"; ; {
			links = append(links, captures(cardLink, files[name])...)
			more := captures(`rel="next" href="([^"]*)"`, files[name])
			if len(more) == 0 {
				return links
			}
			name = next(name, more[0])
		}
	}
	served := browse(live, func(_, link string) string { return "index.html" + link })
	exported := browse(static, func(name, link string) string { return path.Join(path.Dir(name), link) })
	if len(served) != entries || !slices.Equal(served, exported) {
		t.Errorf("of %d entries, browsing shows %d and %d, or in another order", entries, len(served), len(exported))
	}
	distinct := map[string]bool{}
	for _, link := range exported {
		if distinct[strings.ToLower(link)] = true; !regexp.MustCompile(`^lists/[0-9a-f]{20}/[a-z0-9][a-z0-9-]{9,60}\.html$`).MatchString(link) {
			t.Errorf("unsafe path %q", link)
		}
	}
	if len(distinct) != pagesWanted {
		t.Errorf("%d pages for %d names", len(distinct), pagesWanted)
	}
	for name, body := range static {
		if strings.Count(name, "/") == 2 && body != live[name] {
			t.Errorf("%s differs:\n%s\n%s", name, body, live[name])
		}
	}
}

func TestTextFromAListStaysText(t *testing.T) {
	c := publish(t, awkward()...)
	for _, site := range []string{c.live, c.static} {
		shown := 0
		for name, body := range crawl(t, site) {
			if strings.Contains(body, "<img src=x") || strings.Contains(body, "<script>") || strings.Contains(body, `="javascript`) && !strings.Contains(name, "?q=") || strings.Contains(body, "\u202e") {
				t.Errorf("%s:\n%s", name, body)
			}
			if strings.Contains(html.UnescapeString(body), markup) {
				shown++
			}
			if strings.HasSuffix(name, ".svg") {
				testenv.Must(t, xml.Unmarshal([]byte(body), new(struct{})))
			} else if strings.HasSuffix(name, ".html") && !slices.Contains(captures(`content="([^"]*)"`, body), pages.Policy) {
				t.Errorf("%s has no policy", name)
			}
		}
		if shown < 8 {
			t.Errorf("only %d pages of %s show the text", shown, site)
		}
	}
}

func TestTheServerAnswersAnyAddress(t *testing.T) {
	secret := ct.List("acme/secret", "secret", ct.Plugin("hidden"))
	secret.Private = true
	c := publish(t, ct.List("acme/open", "open", ct.Plugin("shown"), ct.Plugin("hidden", ct.Private)), secret)
	lists, err := c.db.Marketplaces(t.Context(), cache.Scope{})
	testenv.Must(t, err)
	owner := pages.Live{DB: c.db}
	home, err := owner.File(t.Context(), pages.Request{Query: cache.Query{Text: "hidden"}})
	testenv.Must(t, err)
	private := captures(cardLink, string(home.Body))
	if len(private) != 2 {
		t.Fatalf("the owner sees %q", private)
	}
	for _, missing := range append(private, "lists/"+lists[1].Handle+"/", "lists/"+lists[1].Handle+"/badge.svg", "lists/open/index.html",
		"lists//x", "lists/a%2Fb/c/d", "assets/../templates/frame.html", "assets/", "collisions/none.html") {
		status, header, body := get(t, c.live+missing)
		if status != http.StatusNotFound || !strings.Contains(body, "no such page") || !strings.HasPrefix(header.Get("Content-Security-Policy"), pages.Policy) {
			t.Errorf("%s: %d %s", missing, status, body)
		}
	}
	for _, found := range []string{"", "lists/", "collisions/", "?q=%22+OR+*;", "?q=%00%ff", "?marketplace=acme/open&client=iva"} {
		if status, _, body := get(t, c.live+found); status != http.StatusOK || strings.Contains(body, "secret") || strings.Contains(body, ">hidden<") {
			t.Errorf("%s: %d %s", found, status, body)
		}
	}
	ct.Store(t, c.db, ct.List("acme/new", "new", ct.Plugin("a")))
	if _, _, body := get(t, c.live); !strings.Contains(body, "<b>2</b> lists") {
		t.Errorf("the totals did not follow the cache:\n%s", body)
	}
}

func TestAListsPageAndBadgeTellItsHealth(t *testing.T) {
	refused := ct.RefusedBy("broken", verify.Iva, verify.Codex)
	for i, test := range []struct {
		entries     []cache.Entry
		outage      string
		page, badge string
	}{
		{[]cache.Entry{ct.Plugin("a")}, "", "all install in Codex and Iva", "Codex 1/1 · Iva 1/1"},
		{[]cache.Entry{ct.Plugin("a", ct.RefusedBy("old", verify.Iva)), ct.Plugin("b", refused)}, "", "1 of 2 install in Codex", "Codex 1/2"},
		{[]cache.Entry{ct.Plugin("a", refused)}, "", "none installs", "none installs"},
		{[]cache.Entry{ct.Plugin("a"), ct.Plugin("b", asExtension)}, "", "all install in Codex, Iva and OpenChamber", "Codex 1/1 · Iva 1/1 · OpenChamber 1/1"},
		{nil, "", "no entries", "no entries"},
		{[]cache.Entry{ct.Plugin("a")}, "the host is down", "last good copy: the host is down", "Codex 1/1 · Iva 1/1 · stale"},
	} {
		list := ct.List(fmt.Sprint("acme/list", i), "list", test.entries...)
		live := pages.Live{DB: ct.Open(t, list)}
		if test.outage != "" {
			testenv.Must(t, live.DB.Confirm(t.Context(), cache.Outcome{Key: list.Key, Source: list.Source, At: time.Now(), Error: test.outage}))
		}
		stored, err := live.DB.Marketplaces(t.Context(), cache.Scope{})
		testenv.Must(t, err)
		for file, wanted := range map[string][]string{"index.html": {test.page, ct.CheckedAt().UTC().Format("2 Jan 2006")}, "badge.svg": {">" + test.badge + "<"}} {
			got, err := live.File(t.Context(), pages.Request{Path: "lists/" + stored[0].Handle + "/" + file})
			testenv.Must(t, err)
			for _, want := range wanted {
				if !strings.Contains(string(got.Body), want) {
					t.Errorf("want %q in\n%s", want, got.Body)
				}
			}
		}
	}
}
