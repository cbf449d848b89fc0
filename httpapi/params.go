package httpapi

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
)

// Rows in a page.
const (
	defaultLimit = 100
	maxLimit     = 1000
)

// params reads a query string and remembers its first fault.
type params struct {
	values url.Values
	err    error
}

func paramsOf(r *http.Request) *params {
	// People type semicolons into a search; the parser would drop the whole parameter.
	values, err := url.ParseQuery(strings.ReplaceAll(r.URL.RawQuery, ";", "%3B"))
	p := &params{values: values}
	if err != nil {
		p.refuse("the query string is malformed: %s", err)
	}
	return p
}

func (p *params) refuse(format string, args ...any) {
	if p.err == nil {
		p.err = newProblem(http.StatusBadRequest, format, args...)
	}
}

func (p *params) text(name string) string { return p.values.Get(name) }

// limit caps a large value instead of refusing it: the cursor leads to the rest.
func (p *params) limit() int {
	text := p.text("limit")
	if text == "" {
		return defaultLimit
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 {
		p.refuse("limit must be a whole number from 1")
	}
	return min(limit, maxLimit)
}

func oneOf[T ~string](p *params, name string, allowed ...T) T {
	value := T(p.text(name))
	if value != "" && !slices.Contains(allowed, value) {
		p.refuse("%s must be one of %q", name, allowed)
	}
	return value
}

func pluginQuery(r *http.Request, scope cache.Scope) (cache.Query, error) {
	p := paramsOf(r)
	query := cache.Query{
		Scope:       scope,
		Text:        p.text("q"),
		Marketplace: p.text("marketplace"),
		Client:      oneOf(p, "client", verify.Iva, verify.Codex, verify.OpenChamber),
		Verdict:     oneOf(p, "verdict", verify.Yes, verify.No, verify.Unknown),
		Kind:        oneOf(p, "kind", verify.KindPlugin, verify.KindExtension),
		ID:          p.text("id"),
		Permission:  oneOf(p, "permission", manifest.AllPermissions()...),
		Has:         oneOf(p, "has", cache.Parts()...),
		Limit:       p.limit(),
		Cursor:      p.text("cursor"),
	}
	return query, p.err
}
