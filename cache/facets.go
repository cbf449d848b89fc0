package cache

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/marketplace-index/marketplace-index/verify"
)

// facet spells one property of an entry as a single search term, so that the
// same value filters a listing and narrows a search inside the index.
func facet[P, V ~string](property P, value V) string {
	var term strings.Builder
	term.WriteString(facetMark)
	for _, b := range []byte(string(property) + "\x00" + string(value)) {
		switch {
		case b == 0:
			term.WriteByte('0')
		case 'a' <= b && b <= 'z':
			term.WriteByte(b)
		default:
			fmt.Fprintf(&term, "1%02x", b)
		}
	}
	return term.String()
}

// Parts returns the values of [Query.Has].
func Parts() []string { return []string{"skills", "mcp", "services", "hooks", "commands", "code"} }

// facetsOf returns an entry's facets with a space on both sides of each.
func facetsOf(e *Entry) string {
	facets := []string{facet("kind", e.Kind), standingOf(e.Clients).facet()}
	for client, verdict := range e.Clients {
		facets = append(facets, facet(client, verdict), facet("", verdict))
	}
	if e.Extension != nil {
		facets = append(facets, facet("kind", verify.KindExtension), facet("id", e.ID))
	}
	for _, permission := range e.Permissions {
		facets = append(facets, facet("permission", permission))
	}
	c := &e.Contents
	present := []bool{len(c.Skills) > 0, len(c.Servers) > 0, len(c.Services) > 0, len(c.Hooks) > 0, len(c.Commands) > 0, c.Code}
	for i, part := range Parts() {
		if present[i] {
			facets = append(facets, facet("has", part))
		}
	}
	slices.Sort(facets)
	return " " + strings.Join(slices.Compact(facets), " ") + " "
}

func (query *Query) facets() (facets []string) {
	if query.Client != "" || query.Verdict != "" {
		facets = append(facets, facet(query.Client, cmp.Or(query.Verdict, verify.Yes)))
	}
	if query.Kind != "" {
		facets = append(facets, facet("kind", query.Kind))
	}
	if query.ID != "" {
		facets = append(facets, facet("id", query.ID))
	}
	if query.Permission != "" {
		facets = append(facets, facet("permission", query.Permission))
	}
	if query.Has != "" {
		facets = append(facets, facet("has", query.Has))
	}
	return facets
}

// standing ranks an entry by how widely it installs.
type standing int

const (
	installsEverywhere standing = iota
	installsSomewhere
	installsNowhere
)

func (s standing) facet() string { return facetMark + strconv.Itoa(int(s)) + "rank" }

func standingOf(verdicts verify.Verdicts) standing {
	yes := 0
	for _, verdict := range verdicts {
		if verdict == verify.Yes {
			yes++
		}
	}
	switch yes {
	case 0:
		return installsNowhere
	case len(verdicts):
		return installsEverywhere
	}
	return installsSomewhere
}
