package indexer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/marketplace-index/marketplace-index/cache"
)

const (
	maxSuggestions = 3
	// maxSuggested bounds the names compared, since the cost is the product of two lengths.
	maxSuggested = 128
)

// suggest returns the names in scope that name most likely misspells.
func suggest(ctx context.Context, db *cache.DB, scope cache.Scope, name string) ([]string, error) {
	typed := cache.Fold(name)
	if typed == "" || len(typed) > maxSuggested {
		return nil, nil
	}
	names, err := db.Nearby(ctx, scope, name)
	if err != nil {
		return nil, err
	}
	distances := map[string]int{}
	names = slices.DeleteFunc(names, func(candidate string) bool {
		distance, near := likeness(typed, cache.Fold(candidate))
		distances[candidate] = distance
		return !near
	})
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return names[:min(len(names), maxSuggestions)], nil
}

// likeness accepts a few slips, or a name of which only a part was typed.
func likeness(typed, candidate string) (distance int, near bool) {
	if candidate == "" || len(candidate) > maxSuggested {
		return 0, false
	}
	// Two swapped letters count as two slips.
	allowed := min(len(typed)/2, 2+len(typed)/12)
	distance = levenshtein.ComputeDistance(typed, candidate)
	return distance, distance <= allowed || len(typed) >= 3 && strings.Contains(candidate, typed)
}
