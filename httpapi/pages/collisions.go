package pages

import (
	"slices"

	"github.com/marketplace-index/marketplace-index/indexer"
)

// A common name has thousands of holders, and each has a page that names the others.
const (
	maxMembers   = 12
	maxNamesakes = 8
)

// collisionText is a kind's title, the heading under which an entry's page shows it, and its meaning.
type collisionText struct{ Title, Heading, Meaning string }

var collisionTexts = map[indexer.CollisionKind]collisionText{
	indexer.PluginName:     {"Plugin names", "Same name", "One name in several lists. Install by NAME@LIST to get the one you mean."},
	indexer.SimilarName:    {"Lookalikes", "Similar name", "Names that differ only in case or punctuation, and are easily mistaken for each other."},
	indexer.DuplicateEntry: {"Declared twice", "", "One name more than once in a list. A client installs only one of those entries."},
	indexer.ListName:       {"List names", "", "Several lists of one name. Only its source tells which list is which."},
	indexer.SkillName:      {"Skills", "Same skill", "One skill name in different plugins. Iva does not install two of them together."},
	indexer.CodeNamespace:  {"Code namespaces", "Same code namespace", "Plugins with code whose names fold to one namespace in Iva."},
	indexer.ExtensionID:    {"Extension ids", "Same id", "Extensions of one id. OpenChamber holds only one of them."},
	indexer.SlashCommand:   {"Slash commands", "Same command", "One slash command in different extensions."},
}

// holder names an entry's page.
type holder struct{ handle, name string }

type collisionView struct {
	Heading, Name string
	SameTree      bool
	Members       []memberView
	More          int
}

type memberView struct {
	Href, Name, List string
	// Files tells how its files compare with those of the page's entry, where both are known.
	Files string
}

// memberViewOf does not repeat a name that all members have.
func memberViewOf(from root, m *indexer.Member, kind indexer.CollisionKind) memberView {
	list := labelOf(m.Marketplace, m.MarketplaceSource)
	if kind == indexer.ListName {
		return memberView{Href: from.to(listPath(m.MarketplaceHandle)), Name: list}
	}
	href := from.to(pluginPath(m.MarketplaceHandle, m.Plugin))
	if kind == indexer.PluginName || kind == indexer.DuplicateEntry {
		return memberView{Href: href, Name: list}
	}
	return memberView{Href: href, Name: nameOf(m.Plugin), List: list}
}

// namesakesOf shows the others in an entry's collisions, those over its name first.
func namesakesOf(from root, self holder, tree string, collisions []*indexer.Collision) (views []collisionView) {
	for _, kind := range indexer.CollisionKinds() {
		for _, c := range collisions {
			if c.Kind == kind && collisionTexts[kind].Heading != "" && len(views) < maxNamesakes {
				views = append(views, othersIn(from, c, self, tree))
			}
		}
	}
	return slices.DeleteFunc(views, func(v collisionView) bool { return len(v.Members) == 0 })
}

func othersIn(from root, c *indexer.Collision, self holder, tree string) collisionView {
	view := collisionView{Heading: collisionTexts[c.Kind].Heading, Name: nameOf(c.Name)}
	for i := range c.Members {
		m := &c.Members[i]
		// Namesakes share much else, and are shown once.
		if m.Plugin == self.name && (m.MarketplaceHandle == self.handle || c.Kind != indexer.PluginName) {
			continue
		}
		if len(view.Members) == maxNamesakes {
			view.More++
			continue
		}
		member := memberViewOf(from, m, c.Kind)
		if tree != "" && m.Tree == tree {
			member.Files = "same files"
		} else if tree != "" && m.Tree != "" && c.Kind == indexer.PluginName {
			member.Files = "different files"
		}
		view.Members = append(view.Members, member)
	}
	return view
}

type tab struct {
	Href, Title string
	Current     bool
}

func collisionsPage(path string, kind indexer.CollisionKind, collisions []indexer.Collision, p pager) (File, error) {
	view := struct {
		frame
		Tabs       []tab
		Meaning    string
		Collisions []collisionView
		Pager      pager
	}{frame: newFrame(path, "collisions", "Collisions"), Meaning: collisionTexts[kind].Meaning, Pager: p}
	for _, other := range indexer.CollisionKinds() {
		view.Tabs = append(view.Tabs, tab{view.Root.to(collisionSeries(other).first), collisionTexts[other].Title, other == kind})
	}
	for _, c := range collisions {
		shown := collisionView{Name: nameOf(c.Name), SameTree: c.SameTree, More: max(len(c.Members)-maxMembers, 0)}
		for i := range len(c.Members) - shown.More {
			shown.Members = append(shown.Members, memberViewOf(view.Root, &c.Members[i], kind))
		}
		view.Collisions = append(view.Collisions, shown)
	}
	return view.file("collisions.html", view)
}

// byHolder finds the collisions in which each entry takes part.
func byHolder(collisions []indexer.Collision) map[holder][]*indexer.Collision {
	held := map[holder][]*indexer.Collision{}
	for i := range collisions {
		c := &collisions[i]
		for _, m := range c.Members {
			h := holder{m.MarketplaceHandle, m.Plugin}
			if have := held[h]; len(have) == 0 || have[len(have)-1] != c {
				held[h] = append(have, c)
			}
		}
	}
	return held
}
