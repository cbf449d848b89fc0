package pages

import (
	"cmp"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

// Characters shown in a listing.
const (
	maxName  = 100
	maxBlurb = 220
)

var clients = []verify.Client{verify.Codex, verify.Iva, verify.OpenChamber}

// card is an entry in a listing.
type card struct {
	Href, Name, Version, About, Summary, List, Kind string
	Mark                                            mark
	Verdicts                                        []verdict
}

// cardOf links from the catalogue's base.
func cardOf(row *cache.Row) card {
	c := card{
		Href: pluginPath(row.MarketplaceHandle, row.Name), Name: nameOf(row.Name), Mark: markOf(row.Name),
		Version: term.Shorten(row.Version, 24), About: term.Shorten(row.Description, maxBlurb), Summary: term.Shorten(row.Summary, maxName),
		List: labelOf(row.Marketplace, row.MarketplaceSource),
	}
	if row.Kind != verify.KindPlugin {
		c.Kind = string(row.Kind)
	}
	for _, client := range clientsOf(row.Clients) {
		c.Verdicts = append(c.Verdicts, verdict{client.Title(), row.Clients[client]})
	}
	// Where nothing installs, the reason tells more than the contents.
	if len(c.Verdicts) > 0 && len(row.Reasons) == len(c.Verdicts) {
		c.Summary = term.Shorten(row.Reasons[clientsOf(row.Reasons)[0]].Message, maxBlurb)
	}
	return c
}

func (c card) seenFrom(from root) card {
	c.Href = from.to(c.Href)
	return c
}

func cardsOf(rows []cache.Row) []card {
	cards := make([]card, len(rows))
	for i := range rows {
		cards[i] = cardOf(&rows[i])
	}
	return cards
}

func nameOf(name string) string { return cmp.Or(term.Shorten(name, maxName), "(no name)") }

// labelOf prefers a list's source: a list picks its own name, and may pick another's.
func labelOf(name, source string) string { return nameOf(cmp.Or(source, name)) }

// mark is a coloured initial, which gives the eye something to hold in a long listing.
type mark struct {
	Initial string
	Hue     uint32
}

func markOf(name string) mark {
	const hues = 8
	m := mark{"?", crc32.ChecksumIEEE([]byte(name)) % hues}
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			m.Initial = strings.ToUpper(string(r))
			break
		}
	}
	return m
}

type verdict struct {
	Client string
	Answer verify.Verdict
}

// Says completes a sentence that begins with the client.
func (v verdict) Says() string {
	switch v.Answer {
	case verify.Yes:
		return "installs it"
	case verify.No:
		return "does not install it"
	}
	return "could not be checked"
}

func clientsOf[V any](byClient map[verify.Client]V) []verify.Client {
	return slices.Sorted(maps.Keys(byClient))
}
