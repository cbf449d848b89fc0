package indexer

import (
	"cmp"
	"context"
	"slices"

	"github.com/marketplace-index/marketplace-index/cache"
)

// CollisionQuery asks for a page of collisions. Empty fields do not filter.
type CollisionQuery struct {
	cache.Scope
	// Lists keeps the collisions with a member in one of these copies, and
	// Plugin those with a member of that name. Either makes the query cheap.
	Lists  []int64
	Plugin string
	Kind   CollisionKind
	Limit  int // 0 for all
	Cursor string
}

// Collisions returns all collisions among the lists in scope.
func Collisions(ctx context.Context, db *cache.DB, scope cache.Scope) ([]Collision, error) {
	found, _, err := FindCollisions(ctx, db, CollisionQuery{Scope: scope})
	return found, err
}

// FindCollisions returns a page of collisions and the cursor of the next page, if any.
func FindCollisions(ctx context.Context, db *cache.DB, query CollisionQuery) (found []Collision, next string, err error) {
	found = []Collision{}
	claims := cache.ClaimQuery{Scope: query.Scope, Lists: query.Lists, Plugin: query.Plugin, Kind: query.Kind.claim(), Cursor: query.Cursor}
	err = db.Contested(ctx, claims, func(claim cache.Claim) bool {
		for i, collision := range collisionsOver(claim) {
			if i < claim.Done || !query.wants(collision) {
				continue
			}
			if query.Limit > 0 && len(found) == query.Limit {
				next = claim.Cursor(i)
				return false
			}
			found = append(found, collision)
		}
		return true
	})
	return found, next, err
}

func (query *CollisionQuery) wants(c Collision) bool {
	return (query.Kind == "" || query.Kind == c.Kind) && slices.ContainsFunc(c.Members, func(m Member) bool {
		return (query.Plugin == "" || m.Plugin == query.Plugin) && (query.Lists == nil || slices.Contains(query.Lists, m.MarketplaceID))
	})
}

// collisionsOver tells what it means that a name has several holders.
func collisionsOver(claim cache.Claim) []Collision {
	members := claim.Holders
	slices.SortFunc(members, func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Plugin, b.Plugin), cmp.Compare(a.Marketplace, b.Marketplace),
			cmp.Compare(a.MarketplaceSource, b.MarketplaceSource), cmp.Compare(a.MarketplaceHandle, b.MarketplaceHandle), cmp.Compare(a.Tree, b.Tree))
	})
	namesakes := runs(members, func(m Member) string { return m.Plugin })
	switch {
	case claim.Kind == cache.ClaimList:
		return []Collision{newCollision(ListName, claim.Name, members)}
	case claim.Kind == cache.ClaimPlugin:
		return nameCollisions(members, namesakes)
	case claim.Kind == cache.ClaimExtension:
		return []Collision{newCollision(ExtensionID, claim.Name, members)}
	case len(namesakes) == 1:
		// Namesakes are never installed together, and already collide by name.
		return nil
	case claim.Kind == cache.ClaimCommand:
		return []Collision{newCollision(SlashCommand, claim.Name, members)}
	case claim.Kind == cache.ClaimSkill:
		return []Collision{newCollision(SkillName, claim.Name, members)}
	}
	return []Collision{newCollision(CodeNamespace, claim.Name, members)}
}

func nameCollisions(members []Member, namesakes [][]Member) (found []Collision) {
	for _, same := range namesakes {
		lists := runs(same, func(m Member) string { return m.MarketplaceHandle })
		if len(lists) > 1 {
			found = append(found, newCollision(PluginName, same[0].Plugin, same))
		}
		for _, twice := range lists {
			if len(twice) > 1 {
				found = append(found, newCollision(DuplicateEntry, twice[0].Plugin, twice))
			}
		}
	}
	if len(namesakes) > 1 {
		found = append(found, newCollision(SimilarName, members[0].Plugin, members))
	}
	return found
}

// runs splits members wherever the key changes.
func runs(members []Member, key func(Member) string) (groups [][]Member) {
	start := 0
	for end := 1; end <= len(members); end++ {
		if end == len(members) || key(members[end]) != key(members[start]) {
			groups, start = append(groups, members[start:end:end]), end
		}
	}
	return groups
}
