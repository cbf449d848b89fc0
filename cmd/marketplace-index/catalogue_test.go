package main

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/browsertest"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/corpustest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
	access_log off; types { text/html html; text/css css; text/javascript js; image/svg+xml svg; application/json json; }
	client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
	server { listen %s; location /team/plugins/ { alias %s/; } }
}`

// behindNginx serves a folder under a base path, and returns its address.
func behindNginx(t *testing.T, shell *clitest.Shell, folder string) string {
	t.Helper()
	nginx := clitest.Program(t, "nginx")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	testenv.Must(t, free.Close())
	prefix := gittest.Files{"nginx.conf": fmt.Sprintf(nginxConfig, free.Addr(), folder)}.Write(t)
	process := shell.Start(nginx, "-p", prefix, "-c", "nginx.conf", "-e", "stderr")
	site := "http://" + free.Addr().String() + "/team/plugins/"
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if reply, err := http.Head(site); err == nil {
			reply.Body.Close()
			return site
		}
	}
	t.Fatalf("nginx did not start: %s", process.Kill())
	return ""
}

func TestTheCorpusAsACatalogue(t *testing.T) {
	t.Parallel()
	host := corpustest.NewHost(t)
	operator := clitest.On(t, host)
	operator.Index("crawl", "--from", corpustest.ListsFile(t))
	operator.Index("export", "site").OK().Says(fmt.Sprintf("of %d lists", len(corpustest.Lists(t))))
	folder := filepath.Join(operator.Home, "site")
	served := startServer(t, operator).url + "/"

	t.Run("iva lists the same plugins from every source", func(t *testing.T) {
		want := availableThrough(t, host, "")
		for _, index := range []string{served, folder, behindNginx(t, operator, folder)} {
			if got := availableThrough(t, host, index); len(want) < 100 || !slices.Equal(got, want) {
				t.Errorf("%s gives %d plugins and a crawl %d, or they differ", index, len(got), len(want))
			}
		}
	})
	t.Run("serve", func(t *testing.T) { visit(t, served) })
	t.Run("export behind nginx", func(t *testing.T) { visit(t, behindNginx(t, operator, folder)) })
}

// availableThrough returns the rows that a new user gets for the ten lists. With an index, git must go unused.
func availableThrough(t *testing.T, host *gittest.Host, index string) (rows []rawRow) {
	t.Helper()
	user := clitest.On(t, host)
	if index != "" {
		user = clitest.New(t)
		user.Setenv("IVA_INDEX_URL", index)
	}
	gittest.Files{"plugins.json": gittest.JSON(map[string][]string{"marketplaces": corpustest.Ten(), "plugins": {}})}.WriteInto(t, filepath.Join(user.DataDir, "custom"))
	var listing struct{ Plugins []rawRow }
	user.Iva("plugin", "list", "--available", "--json").OK().JSON(&listing)
	if index != "" && user.Host.Stats().Requests > 0 {
		t.Errorf("with %s, iva asked git: %v", index, user.Host.Requests()[0].URL)
	}
	return listing.Plugins
}

// rawRow keeps every field of a row for comparison.
type rawRow string

func (r *rawRow) UnmarshalJSON(data []byte) error {
	*r = rawRow(data)
	return nil
}

// visitor uses the catalogue in a browser.
type visitor struct {
	*browsertest.Page
	t *testing.T
}

func (v visitor) sees(selector string, texts ...string) {
	v.t.Helper()
	got := browsertest.Eval[string](v.Page, fmt.Sprintf(`document.querySelector(%q)?.textContent ?? "(no such element)"`, selector))
	for _, text := range texts {
		if !strings.Contains(got, text) {
			v.t.Fatalf("%s: want %q in %q", selector, text, got)
		}
	}
}

// audit checks the page on a desktop in light colours and on a phone in dark ones.
func (v visitor) audit() {
	v.t.Helper()
	for _, look := range []struct {
		width  int
		scheme string
	}{{360, "dark"}, {1280, "light"}} {
		v.Resize(look.width, 900)
		v.Prefer(look.scheme)
		problems := v.Violations()
		if browsertest.Eval[bool](v.Page, `document.documentElement.scrollWidth > innerWidth`) {
			problems = append(problems, "too wide")
		}
		if len(problems) > 0 {
			v.t.Errorf("%s, %+v: %q", browsertest.Eval[string](v.Page, "location.href"), look, problems)
		}
	}
}

func visit(t *testing.T, site string) {
	const list = "exa-labs/exa-mcp-server"
	v := visitor{browsertest.New(t), t}
	settle := func(address string) {
		v.WaitFor(fmt.Sprintf(`location.search.includes(%q) && !results.ariaBusy`, address))
	}
	v.Open(site)
	v.sees("main", "installable, not safe")
	v.sees(".card .verdicts", "Codex installs it", "Iva installs it")
	v.Type("/\bexa") // the slash focuses the search; the driver, unlike a keyboard, then types it too
	settle("q=exa")
	v.sees(".card h3", "exa")
	v.audit()

	// By keyboard: past the button to each menu, where typing chooses.
	v.Type("\t\tIva\t\tMCP")
	settle("client=iva&has=mcp")
	if refused := browsertest.Eval[int](v.Page, `document.querySelectorAll(".card .no").length`); refused > 0 {
		t.Errorf("the filter left %d refused entries", refused)
	}
	v.Type("\t" + list)
	settle("marketplace=")
	v.sees("#status", "1 result")

	v.Follow(".card a")
	v.sees("main", "Iva installs it", "Contacts", "https://mcp.exa.ai/", "Namesakes", "Verified does not mean safe")
	v.Click(`.command[data-client=Iva] button`)
	v.WaitFor(`document.body.innerText.includes("Copied")`)
	if got, want := v.Clipboard(), "iva plugin marketplace add "+list+" &&\niva plugin add exa@"; !strings.HasPrefix(got, want) {
		t.Errorf("copied %q", got)
	}
	v.audit()

	v.Follow(".heading a")
	v.sees("main", "all install", "Checked")
	v.WaitFor(`/ago|just now/.test(document.querySelector("time").textContent) && document.querySelector(".badge img").naturalWidth > 0`)
	v.audit()
	for _, section := range []string{"lists", "collisions"} {
		v.Follow(`.bar a[href$="` + section + `/index.html"]`)
		v.audit()
	}

	v.DisableScripts()
	v.Open(site)
	v.Follow("[rel=next]")
	v.Follow(".card a")
	v.sees("main", "What it runs and contacts")
	elsewhere := slices.DeleteFunc(v.Requests(), func(url string) bool { return strings.HasPrefix(url, site) || strings.HasPrefix(url, "data:") })
	if errors := v.Errors(); len(errors)+len(elsewhere) > 0 {
		t.Errorf("console: %q; loaded from elsewhere: %q", errors, elsewhere)
	}
}

func TestThePublishingWorkflowIsValid(t *testing.T) {
	t.Parallel()
	clitest.New(t).Run(clitest.Program(t, "actionlint"), filepath.Join(testenv.Root(t), "docs", "examples", "catalogue.yml")).OK()
}
