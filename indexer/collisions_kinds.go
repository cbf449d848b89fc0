package indexer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
)

// CollisionKind tells what the members of a collision share.
type CollisionKind string

// The kinds of collision.
const (
	PluginName     CollisionKind = "plugin-name"     // one name in several lists
	DuplicateEntry CollisionKind = "duplicate-entry" // one name twice in a list
	SimilarName    CollisionKind = "similar-name"    // names that differ only in case, "-", "_" or "."
	ListName       CollisionKind = "list-name"       // several lists of one name
	SkillName      CollisionKind = "skill-name"      // one skill name in plugins of different names
	CodeNamespace  CollisionKind = "code-namespace"  // plugins with code whose names fold to one namespace
	ExtensionID    CollisionKind = "extension-id"    // extensions of one id
	SlashCommand   CollisionKind = "slash-command"   // one slash command in extensions of different names
)

// CollisionKinds returns every kind.
func CollisionKinds() []CollisionKind {
	return []CollisionKind{PluginName, DuplicateEntry, SimilarName, ListName, SkillName, CodeNamespace, ExtensionID, SlashCommand}
}

// claim returns the space of names in which this kind arises.
func (k CollisionKind) claim() cache.ClaimKind {
	switch k {
	case PluginName, DuplicateEntry, SimilarName:
		return cache.ClaimPlugin
	case ListName:
		return cache.ClaimList
	case SkillName:
		return cache.ClaimSkill
	case CodeNamespace:
		return cache.ClaimNamespace
	case ExtensionID:
		return cache.ClaimExtension
	case SlashCommand:
		return cache.ClaimCommand
	}
	return ""
}

// Member is an entry, or a list, that takes part in a collision.
type Member = cache.Holder

// Collision is a name that does not lead to one thing.
type Collision struct {
	Kind CollisionKind `json:"kind"`
	Name string        `json:"name"`
	// SameTree is set when all members are known to hold the same files.
	SameTree bool     `json:"same_tree"`
	Members  []Member `json:"members"`
}

func newCollision(kind CollisionKind, name string, members []Member) Collision {
	differs := slices.ContainsFunc(members, func(m Member) bool { return m.Tree == "" || m.Tree != members[0].Tree })
	return Collision{Kind: kind, Name: name, SameTree: !differs, Members: members}
}

// String describes the collision in one sentence. Names in it are as the lists wrote them.
func (c Collision) String() string {
	switch c.Kind {
	case PluginName:
		return fmt.Sprintf("%s is in %s (%s)", c.Name, c.join(c.listOf), c.files())
	case DuplicateEntry:
		return fmt.Sprintf("%s is declared %d times in %s", c.Name, len(c.Members), c.join(c.listOf))
	case ListName:
		return fmt.Sprintf("%d marketplaces are named %s: %s", len(c.Members), c.Name, c.join(sourceOf))
	case SkillName:
		return fmt.Sprintf("the skill %s is in %s", c.Name, c.join(c.entryOf))
	case CodeNamespace:
		return fmt.Sprintf("%s share the code namespace %s", c.join(c.entryOf), c.Name)
	case ExtensionID:
		return fmt.Sprintf("the extension id %s is that of %s (%s)", c.Name, c.join(c.entryOf), c.files())
	case SlashCommand:
		return fmt.Sprintf("the command /%s is in %s", c.Name, c.join(c.entryOf))
	case SimilarName:
	}
	return c.join(c.entryOf) + " differ only in case or punctuation"
}

func (c Collision) files() string {
	switch {
	case c.SameTree:
		return "the same files"
	case slices.ContainsFunc(c.Members, func(m Member) bool { return m.Tree == "" }):
		return "not all could be compared"
	}
	return "different files"
}

// maxNamed keeps a sentence about a very common name readable.
const maxNamed = 8

func (c Collision) join(label func(Member) string) string {
	var labels []string
	for _, m := range c.Members[:min(len(c.Members), maxNamed)] {
		labels = append(labels, label(m))
	}
	if more := len(c.Members) - maxNamed; more > 0 {
		labels = append(labels, fmt.Sprintf("%d more", more))
	}
	if labels = slices.Compact(labels); len(labels) < 2 {
		return strings.Join(labels, "")
	}
	return strings.Join(labels[:len(labels)-1], ", ") + " and " + labels[len(labels)-1]
}

func sourceOf(m Member) string { return cmp.Or(m.MarketplaceSource, m.MarketplaceHandle) }

func (c Collision) listOf(m Member) string {
	clash := func(o Member) bool {
		return o.Marketplace == m.Marketplace && o.MarketplaceHandle != m.MarketplaceHandle
	}
	if m.Marketplace == "" || slices.ContainsFunc(c.Members, clash) {
		return sourceOf(m)
	}
	return m.Marketplace
}

func (c Collision) entryOf(m Member) string { return m.Plugin + "@" + c.listOf(m) }
