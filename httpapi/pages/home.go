package pages

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/verify"
)

// maxListChoices keeps the filter by list short. The others are searched from their own pages.
const maxListChoices = 200

// overview sums up all lists.
type overview struct {
	Entries, Lists int
	Installable    []share
	CheckedAt      time.Time
	largest        []cache.Marketplace
}

func overviewOf(lists []cache.Marketplace) *overview {
	o, total := &overview{Lists: len(lists)}, cache.Counts{Installable: map[verify.Client]int{}}
	for i := range lists {
		total.Entries += lists[i].Counts.Entries
		total.Extensions += lists[i].Counts.Extensions
		for client, count := range lists[i].Counts.Installable {
			total.Installable[client] += count
		}
		if lists[i].CheckedAt.After(o.CheckedAt) {
			o.CheckedAt = lists[i].CheckedAt
		}
	}
	o.Entries, o.Installable = total.Entries, sharesOf(total)
	lists = slices.SortedStableFunc(slices.Values(lists), func(a, b cache.Marketplace) int { return b.Counts.Entries - a.Counts.Entries })
	o.largest = slices.Clone(lists[:min(len(lists), maxListChoices)])
	return o
}

// resultsView is a page of entries. Only the home page has an Overview and a form.
type resultsView struct {
	frame
	Overview *overview
	Text     string
	Filters  []filter
	// Index is the head of the search index, where there is no server to ask.
	Index string
	Cards []card
	Pager pager
}

func newHome(o *overview, query *cache.Query) *resultsView {
	return &resultsView{frame: newFrame(homePath, "plugins", "Plugins"), Overview: o, Text: query.Text, Filters: o.filters(query)}
}

func (v *resultsView) render(cards []card, p pager) (File, error) {
	v.Pager = p
	for _, c := range cards {
		v.Cards = append(v.Cards, c.seenFrom(v.Root))
	}
	return v.file("results.html", v)
}

// filter is a menu whose Name and values are the API's.
type filter struct {
	Name, Label, Any, Chosen string
	Options                  []option
}

// option has the Term that the search index holds for the entries that it keeps.
type option struct{ Value, Label, Term string }

func facetOption(value, label string, query cache.Query) option {
	return option{value, label, query.Terms()[0]}
}

func (o *overview) filters(query *cache.Query) []filter {
	installs := filter{Name: "client", Label: "Installs in", Any: "Any or none", Chosen: string(query.Client)}
	for _, client := range clients {
		installs.Options = append(installs.Options, facetOption(string(client), client.Title(), cache.Query{Client: client}))
	}
	kinds := filter{Name: "kind", Label: "Kind", Any: "Any kind", Chosen: string(query.Kind)}
	for _, kind := range []verify.Kind{verify.KindPlugin, verify.KindExtension} {
		kinds.Options = append(kinds.Options, facetOption(string(kind), capital(string(kind))+"s", cache.Query{Kind: kind}))
	}
	parts := filter{Name: "has", Label: "Contains", Any: "Anything", Chosen: query.Has}
	for _, part := range cache.Parts() {
		label := strings.Replace(capital(part), "Mcp", "MCP servers", 1)
		parts.Options = append(parts.Options, facetOption(part, label, cache.Query{Has: part}))
	}
	return []filter{installs, kinds, parts, o.listFilter(query.Marketplace)}
}

func (o *overview) listFilter(chosen string) filter {
	f := filter{Name: "marketplace", Label: "List", Any: "All lists", Chosen: chosen}
	for i := range o.largest {
		list := &o.largest[i]
		f.Options = append(f.Options, option{Value: list.Handle, Label: labelOf(list.Name, list.Source)})
	}
	slices.SortStableFunc(f.Options, func(a, b option) int { return cmp.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)) })
	if chosen != "" && !slices.ContainsFunc(f.Options, func(o option) bool { return o.Value == chosen }) {
		f.Options = append(f.Options, option{Value: chosen, Label: "The chosen list"})
	}
	return f
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
