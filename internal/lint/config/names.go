package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Rule finds a rule by its id. The error names the nearest one.
func Rule(id string) (*rule.Rule, error) {
	if r, found := rule.Lookup(id); found {
		return r, nil
	}
	id = rule.Clip(id, 64)
	distance := func(r *rule.Rule) int {
		if strings.Contains(r.ID, id) {
			return 1
		}
		return levenshtein.ComputeDistance(strings.ToLower(id), r.ID)
	}
	nearest := slices.MinFunc(rule.All(), func(a, b *rule.Rule) int { return distance(a) - distance(b) })
	return nil, fmt.Errorf("unknown rule %q; the nearest is %q", id, nearest.ID)
}

// Clients returns the names of all clients that some rule speaks of.
func Clients() []string {
	names := map[string]bool{}
	for _, r := range rule.All() {
		for client := range r.Effects {
			names[string(client)] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Client finds a client by its name, in any letter case.
func Client(name string) (verify.Client, error) {
	if name := strings.ToLower(strings.TrimSpace(name)); slices.Contains(Clients(), name) {
		return verify.Client(name), nil
	}
	return "", unknown("client", name, Clients())
}

// Suggestion ends a message with the choice that word is a slip for, if there is one.
func Suggestion(word string, choices []string) string {
	if near := rule.Nearest(word, choices); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

func unknown(what, word string, choices []string) error {
	return fmt.Errorf("unknown %s %q%s", what, rule.Clip(word, 64), cmp.Or(Suggestion(word, choices), "; choose from "+strings.Join(choices, ", ")))
}
