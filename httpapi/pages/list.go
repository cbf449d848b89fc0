package pages

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/verify"
)

// share is how many of some entries one client installs.
type share struct {
	Client       string
	Count, Total int
}

// sharesOf leaves out a client for which none of the entries is meant.
func sharesOf(counts cache.Counts) (shares []share) {
	for _, client := range clients {
		s := share{client.Title(), counts.Installable[client], counts.Entries - counts.Extensions}
		if client == verify.OpenChamber {
			s.Total = max(counts.Extensions, s.Count) // a plugin may be an extension too
		}
		if s.Total > 0 {
			shares = append(shares, s)
		}
	}
	return shares
}

// health is a list's state in a few words. Its Tone is a verdict or "part", and picks the colour.
type health struct{ Tone, Text string }

// bestCase counts a list's plugins by the client that it serves best, since few
// lists are written for both, and adds its extensions.
func bestCase(counts cache.Counts) (count int, where string) {
	var titles []string
	plugins := max(counts.Installable[verify.Codex], counts.Installable[verify.Iva])
	for _, client := range clients {
		if n := counts.Installable[client]; n > 0 && (n == plugins || client == verify.OpenChamber) {
			titles = append(titles, client.Title())
		}
	}
	where = strings.Replace(strings.Join(titles, " and "), " and ", ", ", max(len(titles)-2, 0))
	return plugins + min(counts.Installable[verify.OpenChamber], counts.Extensions), where
}

func healthOf(list *cache.Marketplace) health {
	count, where := bestCase(list.Counts)
	switch {
	case list.CheckedAt.IsZero():
		return health{"unknown", "not read yet"}
	case list.Error != "":
		return health{"unknown", "stale"}
	case list.Counts.Entries == 0:
		return health{"unknown", "no entries"}
	case count == list.Counts.Entries:
		return health{"yes", "all install in " + where}
	case count > 0:
		return health{"part", fmt.Sprintf("%d of %d install in %s", count, list.Counts.Entries, where)}
	case list.Counts.Unknown > 0:
		return health{"unknown", "not checked"}
	}
	return health{"no", "none installs"}
}

// listCard is a list in a listing, or at the head of its page.
type listCard struct {
	*cache.Marketplace
	Href, Heading string
	Mark          mark
	Health        health
	Shares        []share
}

func listCardOf(from root, list *cache.Marketplace) listCard {
	heading := nameOf(cmp.Or(list.DisplayName, list.Name, list.Source))
	return listCard{list, from.to(listPath(list.Handle)), heading, markOf(heading), healthOf(list), sharesOf(list.Counts)}
}

func listsPage(path string, lists []cache.Marketplace, p pager) (File, error) {
	view := struct {
		frame
		Lists []listCard
		Pager pager
	}{frame: newFrame(path, "lists", "Lists"), Pager: p}
	for i := range lists {
		view.Lists = append(view.Lists, listCardOf(view.Root, &lists[i]))
	}
	return view.file("lists.html", view)
}

func listPage(s *cache.Snapshot) (File, error) {
	view := struct {
		frame
		List     listCard
		Origin   origin
		Commands []command
		Findings []verify.Finding
		Cards    []card
	}{frame: newFrame(listPath(s.Handle), "lists", labelOf(s.Name, s.Source)), Origin: listOrigin(&s.Marketplace),
		Commands: listCommands(&s.Marketplace), Findings: s.Findings}
	view.List = listCardOf(view.Root, &s.Marketplace)
	for i := range s.Entries {
		row := s.Row(&s.Entries[i])
		c := cardOf(&row).seenFrom(view.Root)
		c.List = ""
		view.Cards = append(view.Cards, c)
	}
	return view.file("list.html", view)
}

// badge is for a list's README. It names the clients that install anything, and how much.
func badge(list *cache.Marketplace) (File, error) {
	state := healthOf(list)
	var parts []string
	for _, s := range sharesOf(list.Counts) {
		if s.Count > 0 {
			parts = append(parts, fmt.Sprintf("%s %d/%d", s.Client, s.Count, s.Total))
		}
	}
	if len(parts) == 0 || list.Error != "" {
		parts = append(parts, state.Text)
	}
	const labelWidth, padding = 54, 7
	text := strings.Join(parts, " · ")
	textWidth := len([]rune(text)) * 31 / 5
	colours := map[string]string{"yes": "#1a7f45", "part": "#946200", "no": "#c0362c", "unknown": "#69707d"}
	body, err := render("badge.svg", struct {
		Name, Text, Colour                string
		Width, Split, TextLeft, TextWidth int
	}{nameOf(list.Name), text, colours[state.Tone], labelWidth + textWidth + 2*padding, labelWidth, labelWidth + padding, textWidth})
	return File{Path: badgePath(list.Handle), Body: body}, err
}
