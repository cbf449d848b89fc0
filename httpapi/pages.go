package httpapi

import (
	"errors"
	"net/http"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi/pages"
)

func (a *api) page(w http.ResponseWriter, r *http.Request) {
	// A meta tag cannot forbid framing.
	w.Header().Set("Content-Security-Policy", pages.Policy+"; frame-ancestors 'none'")
	file, err := a.pageFile(r)
	if errors.Is(err, cache.ErrNotFound) {
		if file, err = pages.NotFound(strings.TrimPrefix(r.URL.EscapedPath(), "/")); err == nil {
			send(w, http.StatusNotFound, file.Type(), file.Body)
			return
		}
	}
	if err != nil {
		a.problemFor(r, err).write(w)
		return
	}
	doc := documentOf(file.Body)
	doc.mediaType = file.Type()
	doc.write(w, r)
}

func (a *api) pageFile(r *http.Request) (pages.File, error) {
	query, err := pluginQuery(r, a.scope)
	if err != nil {
		return pages.File{}, err
	}
	return a.pages.File(r.Context(), pages.Request{Path: strings.TrimPrefix(r.URL.Path, "/"), Query: query, Values: paramsOf(r).values})
}
