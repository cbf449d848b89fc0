// Package httpapi serves a cache over HTTP, read-only.
//
// Every reply comes from the cache as it stands, so none waits for a crawl.
// Replies carry an ETag, and errors are application/problem+json. The routes
// are described in openapi.json, which the server also serves.
package httpapi

import (
	"cmp"
	_ "embed"
	"log/slog"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/klauspost/compress/gzhttp"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/pages"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
)

//go:embed openapi.json
var openAPI []byte

// Options configure the handler.
type Options struct {
	// Visible is what the API shows. Set PublicOnly unless only the cache's owner can connect.
	Visible cache.Scope
	// Hosts are names by which a server on loopback may be reached, as through
	// a reverse proxy, besides localhost and IP addresses.
	Hosts []string
	// Log receives the causes of internal errors, which replies leave out. Nil means the default logger.
	Log *slog.Logger
}

type api struct {
	db    *cache.DB
	scope cache.Scope
	log   *slog.Logger
	root  rootMemo
	pages pages.Live
}

// NewHandler returns the API and the catalogue's pages over db.
func NewHandler(db *cache.DB, opts Options) http.Handler {
	a := &api{db: db, scope: opts.Visible, log: cmp.Or(opts.Log, slog.Default()), pages: pages.Live{DB: db, Scope: opts.Visible}}
	router := chi.NewRouter()
	// Wildcards, because a list's source holds slashes.
	for pattern, answer := range map[string]endpoint{
		"/healthz":                 a.health,
		"/v1/openapi.json":         func(*http.Request) (document, error) { return documentOf(openAPI), nil },
		"/v1/marketplaces":         a.marketplaces,
		marketplacePrefix + "*":    a.marketplace,
		"/" + protocol.PluginsPath: a.plugins,
		pluginPrefix + "*":         a.plugin,
		resolvePrefix + "*":        a.resolve,
		"/v1/collisions":           a.collisions,
		"/" + protocol.RootPath:    a.index,
		"/v1/shards/{hash}.json":   a.shard,
	} {
		router.Get(pattern, a.serve(answer))
		router.Head(pattern, a.serve(answer))
	}
	for _, pattern := range pages.Routes() {
		router.Get(pattern, a.page)
		router.Head(pattern, a.page)
	}
	router.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		newProblem(http.StatusNotFound, "no such route; /v1/openapi.json lists them").write(w)
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", "GET, HEAD")
		newProblem(http.StatusMethodNotAllowed, "the API is read-only").write(w)
	})
	return checkHost(opts.Hosts, gzhttp.GzipHandler(router))
}
