package httpapi_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/httpapi"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

// serve runs the API on loopback until the test ends, and returns its address.
func serve(t testing.TB, db *cache.DB, opts httpapi.Options) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	return serveOn(t, listener, httpapi.NewHandler(db, opts))
}

func serveOn(t testing.TB, listener net.Listener, handler http.Handler) string {
	done := make(chan error)
	go func() { done <- httpapi.Serve(t.Context(), listener, handler) }()
	t.Cleanup(func() { testenv.Must(t, <-done) })
	return listener.Addr().String()
}

type reply struct {
	status int
	header http.Header
	body   string
}

// ask takes headers as names and values in turn.
func ask(t testing.TB, method, address, path string, headers ...string) reply {
	t.Helper()
	req, err := http.NewRequest(method, "http://"+address+path, nil)
	testenv.Must(t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host, req.Close = req.Header.Get("Host"), true
	res, err := http.DefaultClient.Do(req)
	testenv.Must(t, err)
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	testenv.Must(t, err)
	return reply{res.StatusCode, res.Header, string(body)}
}

func get(t testing.TB, address, path string, headers ...string) reply {
	t.Helper()
	return ask(t, http.MethodGet, address, path, headers...)
}

func decode[T any](t testing.TB, r reply) (value T) {
	t.Helper()
	testenv.Must(t, json.Unmarshal([]byte(r.body), &value))
	return value
}

func everything(e *cache.Entry) {
	e.Keywords, e.Description = []string{"k"}, "a; b"
	e.Target = verify.Target{Kind: verify.TargetGit, URL: "https://example.com/a", Path: ".", Ref: "main", SHA: ct.Hash("a")}
	e.Contents.Servers = []verify.Server{{Name: "s", Transport: "stdio", Command: "c", Args: []string{"a"}, URL: "u", Env: []string{"E"}, Headers: []string{"H"}}}
	e.Contents.Services = []verify.Service{{Name: "web", Command: "c", Args: []string{"a"}, Port: 8000}}
	e.Contents.Hooks, e.Contents.Commands, e.Contents.Code = []string{"h"}, []string{"c"}, true
}

func sample(t testing.TB) *cache.DB {
	db := ct.Open(t,
		ct.List("acme/plugins", "acme", ct.Plugin("notes", everything, ct.Skill("write", "Writes")), ct.Plugin("broken", ct.RefusedBy("names differ", verify.Iva))),
		ct.List("zed/plugins@v1/x", "zed", ct.Plugin("notes", ct.Forked), ct.Plugin("100%", ct.Private)),
		ct.List("other/zed", "zed"))
	testenv.Must(t, db.Confirm(t.Context(), cache.Outcome{Key: "example.com/down", Source: "https://example.com/down", Error: "no answer"}))
	return db
}

// requests covers each route with each of its statuses.
var requests = []struct {
	route, path string
	status      int
	want        string
}{
	{"/healthz", "/healthz", 200, `"ok"`},
	{"/v1/openapi.json", "/v1/openapi.json", 200, `"openapi"`},
	{"/v1/marketplaces", "/v1/marketplaces", 200, `"error":"no answer"`},
	{"/v1/marketplaces", "/v1/marketplaces?limit=0", 400, "limit"},
	{"/v1/marketplaces/{list}", "/v1/marketplaces/acme", 200, `"message":"names differ"`},
	{"/v1/marketplaces/{list}", "/v1/marketplaces/other/zed", 200, `"entries":[]`},
	{"/v1/marketplaces/{list}", "/v1/marketplaces/https:%2F%2Fexample.com%2Fdown", 200, `"no answer"`},
	{"/v1/marketplaces/{list}", "/v1/marketplaces/zed", 409, `"other/zed"`},
	{"/v1/marketplaces/{list}", "/v1/marketplaces/none", 404, "no marketplace"},
	{"/v1/marketplaces/{list}", "/v1/marketplaces/", 404, "no marketplace"},
	{"/v1/plugins", "/v1/plugins?limit=99999", 200, `"next_cursor":""`},
	{"/v1/plugins", "/v1/plugins?q=a;+b&has=mcp&kind=plugin&client=codex&marketplace=acme", 200, `"plugins":[{"name":"notes"`},
	{"/v1/plugins", "/v1/plugins?client=iva&verdict=no", 200, `"plugins":[{"name":"broken"`},
	{"/v1/plugins", "/v1/plugins?q=%22%28%00%ff", 200, `"plugins":[]`},
	{"/v1/plugins", "/v1/plugins?q=%zz", 400, "malformed"},
	{"/v1/plugins", "/v1/plugins?client=emacs", 400, "codex"},
	{"/v1/plugins", "/v1/plugins?cursor=!", 400, "cursor"},
	{"/v1/plugins/{name}", "/v1/plugins/broken", 200, `"line":2`},
	{"/v1/plugins/{name}", "/v1/plugins/notes@acme", 200, `"port":8000`},
	{"/v1/plugins/{name}", "/v1/plugins/notes", 409, "notes@zed"},
	{"/v1/plugins/{name}", "/v1/plugins/nope", 404, "no plugin"},
	{"/v1/resolve/{name}", "/v1/resolve/notes@zed/plugins@v1/x", 200, `"marketplace":"zed"`},
	{"/v1/resolve/{name}", "/v1/resolve/notes%40acme%2Fplugins", 200, `"marketplace":"acme"`},
	{"/v1/resolve/{name}", "/v1/resolve/100%25", 200, `"name":"100%"`},
	{"/v1/resolve/{name}", "/v1/resolve/notes", 409, `"choices":["notes@acme","notes@zed"]`},
	{"/v1/resolve/{name}", "/v1/resolve/brokn", 404, `"suggestions":["broken"]`},
	{"/v1/collisions", "/v1/collisions", 200, `"kind":"list-name"`},
	{"/v1/collisions", "/v1/collisions?marketplace=acme", 200, `"collisions":[{"kind":"plugin-name","name":"notes","same_tree":false`},
	{"/v1/collisions", "/v1/collisions?plugin=broken", 200, `"collisions":[]`},
	{"/v1/collisions", "/v1/collisions?kind=x", 400, "skill-name"},
	{"/v1/collisions", "/v1/collisions?marketplace=none", 404, "no marketplace"},
	{"/v1/collisions", "/v1/collisions?marketplace=zed", 409, "choices"},
	{"/v1/index.json", "/v1/index.json", 200, `"version":1`},
	{"/v1/shards/{hash}.json", "/v1/shards/HASH.json", 200, `"name":"acme"`},
	{"/v1/shards/{hash}.json", "/v1/shards/00.json", 404, "no such"},
}

func TestRoutesMatchTheirDescription(t *testing.T) {
	address := serve(t, sample(t), httpapi.Options{})
	spec := loadSpec(t, get(t, address, "/v1/openapi.json").body)
	hash := decode[protocol.Root](t, get(t, address, "/v1/index.json")).Lists[1].Shard.Hash
	for _, c := range requests {
		path := strings.Replace(c.path, "HASH", hash, 1)
		r := get(t, address, path)
		if r.status != c.status || !strings.Contains(r.body, c.want) {
			t.Errorf("%s: got %d %s", path, r.status, r.body)
		}
		spec.check(t, c.route, r)
		if r.status == http.StatusOK {
			spec.check(t, c.route, get(t, address, path, "If-None-Match", r.header.Get("ETag")))
		}
	}
	for _, ready := range []bool{false, true} {
		w := httptest.NewRecorder()
		httpapi.ServeReadiness(w, ready)
		spec.check(t, "/readyz", reply{status: w.Code, header: w.Header(), body: w.Body.String()})
	}
	// Metrics come from the service around this handler, and the tests of serve read them.
	testenv.Equal(t, "described but never seen", spec.unseen(), []string{"/metrics 200"})
}

func TestETagFollowsTheContent(t *testing.T) {
	db := sample(t)
	address := serve(t, db, httpapi.Options{})
	for _, path := range []string{"/v1/plugins", "/v1/index.json"} {
		tag := get(t, address, path).header.Get("ETag")
		for _, held := range []string{tag, `"x", ` + strings.TrimPrefix(tag, "W/"), "*"} {
			r := get(t, address, path, "If-None-Match", held)
			testenv.Equal(t, path, fmt.Sprint(r.status, r.body, r.header.Get("ETag")), "304"+tag)
		}
		ct.Store(t, db, ct.List("new/list", "new", ct.Plugin(path)))
		testenv.Equal(t, path, get(t, address, path, "If-None-Match", tag).status, 200)
	}
}

func TestGzipAndHead(t *testing.T) {
	address := serve(t, ct.Open(t, ct.Generate(1, 20)), httpapi.Options{})
	plain, packed := get(t, address, "/v1/plugins", "Accept-Encoding", "identity"), get(t, address, "/v1/plugins", "Accept-Encoding", "gzip")
	unpacker, err := gzip.NewReader(strings.NewReader(packed.body))
	testenv.Must(t, err)
	unpacked, err := io.ReadAll(unpacker)
	testenv.Must(t, err)
	testenv.Equal(t, "body", string(unpacked), plain.body)
	testenv.Equal(t, "Vary", packed.header.Get("Vary"), "Accept-Encoding")
	head := ask(t, http.MethodHead, address, "/v1/plugins")
	testenv.Equal(t, "HEAD", fmt.Sprint(head.status, head.body, head.header.Get("ETag")), "200"+plain.header.Get("ETag"))
}

func TestCursorWalksEveryRoute(t *testing.T) {
	type page struct {
		Plugins, Marketplaces, Collisions []json.RawMessage
		Next                              string `json:"next_cursor"`
	}
	address := serve(t, sample(t), httpapi.Options{})
	for path, want := range map[string]int{"/v1/plugins": 4, "/v1/marketplaces": 4, "/v1/collisions": 2} {
		seen := map[string]bool{}
		for next, more := "", true; more; more = next != "" {
			p := decode[page](t, get(t, address, path+"?limit=1&cursor="+next))
			seen[fmt.Sprintf("%s%s%s", p.Plugins, p.Marketplaces, p.Collisions)], next = true, p.Next
		}
		testenv.Equal(t, path, len(seen), want)
	}
}

func TestOtherErrorsAreProblemsToo(t *testing.T) {
	var log bytes.Buffer
	db := sample(t)
	address := serve(t, db, httpapi.Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
	testenv.Must(t, db.Close())
	for status, r := range map[int]reply{404: get(t, address, "/v2"), 405: ask(t, http.MethodPost, address, "/v1/plugins"), 500: get(t, address, "/healthz")} {
		testenv.Equal(t, "type", r.header.Get("Content-Type"), "application/problem+json")
		testenv.Equal(t, "status", []int{r.status, decode[httpapi.ProblemError](t, r).Status}, []int{status, status})
		testenv.Equal(t, "names the file", strings.Contains(r.body, "index.db"), false)
	}
}

// wildcardListener listens on loopback and says that it listens everywhere.
type wildcardListener struct{ net.Listener }

func (wildcardListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func TestHostCheck(t *testing.T) {
	db := sample(t)
	address := serve(t, db, httpapi.Options{Hosts: []string{"Index.Example"}})
	for host, want := range map[string]int{
		"localhost:8700": 200, "LOCALHOST.": 200, "a.localhost": 200, "127.0.0.1": 200, "[::1]:80": 200, "index.example:443": 200,
		"evil.example": 403, "localhost.evil.example": 403, "127.0.0.1.evil.example:8700": 403,
	} {
		testenv.Equal(t, host, get(t, address, "/v1/plugins", "Host", host).status, want)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	serveOn(t, wildcardListener{listener}, httpapi.NewHandler(db, httpapi.Options{}))
	testenv.Equal(t, "a public server", get(t, listener.Addr().String(), "/healthz", "Host", "any.example").status, 200)
}

func TestShutdownLetsRequestsFinish(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	address := listener.Addr().String()
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		done <- httpapi.Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			stop()
			for conn, err := net.Dial("tcp", address); err == nil; conn, err = net.Dial("tcp", address) {
				conn.Close()
			}
			fmt.Fprint(w, "finished; cancelled: ", r.Context().Err())
		}))
	}()
	testenv.Equal(t, "reply", get(t, address, "/").body, "finished; cancelled: <nil>")
	testenv.Must(t, <-done)
}

func TestNoRequestFailsDuringARefresh(t *testing.T) {
	db := ct.Open(t, rewritten(0))
	address := serve(t, db, httpapi.Options{})
	defer keepRefreshing(t, db)()
	for range 100 {
		testenv.Equal(t, "rows", len(decode[protocol.Page](t, get(t, address, "/v1/plugins")).Plugins), scaleEntries)
		testenv.Equal(t, "entries", len(decode[cache.Snapshot](t, get(t, address, "/v1/marketplaces/busy")).Entries), scaleEntries)
	}
}
