package indexer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/verify"
)

// AmbiguousError means that several lists declare a name.
type AmbiguousError struct {
	Name string
	// Choices are NAME@LIST texts that each resolve to one of them.
	Choices []string
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%d marketplaces declare %q; choose one of %s", len(e.Choices), e.Name, strings.Join(e.Choices, ", "))
}

// UnknownError means that no list in scope declares a name.
type UnknownError struct {
	// Name is the text that was asked for, with its list if it had one.
	Name        string
	Suggestions []string
	// Kind is what was looked for; a plugin if empty.
	Kind verify.Kind
}

func (e *UnknownError) Error() string {
	text := fmt.Sprintf("no %s named %q", cmp.Or(e.Kind, verify.KindPlugin), e.Name)
	if len(e.Suggestions) == 0 {
		return text
	}
	return fmt.Sprintf("%s; did you mean %s?", text, strings.Join(e.Suggestions, " or "))
}

// Resolve finds the entry that NAME or NAME@LIST means, where LIST is a list's
// name, source or handle. It never guesses between lists: the error is then an
// [*AmbiguousError], and an [*UnknownError] if there is no such entry.
func Resolve(ctx context.Context, db *cache.DB, scope cache.Scope, text string) (cache.Listed, error) {
	row, err := ResolveRow(ctx, db, scope, text)
	if err != nil {
		return cache.Listed{}, err
	}
	scope.IDs = []int64{row.MarketplaceID}
	entries, err := db.Named(ctx, scope, row.Name)
	if err != nil {
		return cache.Listed{}, err
	}
	if len(entries) == 0 { // a refresh removed it just now
		return cache.Listed{}, &UnknownError{Name: text}
	}
	return firstUsable(entries, func(e cache.Listed) verify.Verdicts { return e.Clients }), nil
}

// ResolveRow is [Resolve] for callers that need only the entry's row.
func ResolveRow(ctx context.Context, db *cache.DB, scope cache.Scope, text string) (cache.Row, error) {
	text = strings.TrimSpace(text)
	name, list := splitName(text)
	declared, err := db.NamedRows(ctx, scope, name)
	if err != nil {
		return cache.Row{}, err
	}
	declared = onePerList(declared)
	switch found := inList(declared, list); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return cache.Row{}, &AmbiguousError{Name: name, Choices: choices(found)}
	case len(declared) > 0:
		all := choices(declared)
		return cache.Row{}, &UnknownError{Name: text, Suggestions: all[:min(len(all), maxSuggestions)]}
	}
	suggestions, err := suggest(ctx, db, scope, name)
	if err != nil {
		return cache.Row{}, err
	}
	return cache.Row{}, &UnknownError{Name: text, Suggestions: suggestions}
}

// splitName cuts at the first @ that does not begin the name; a source may hold more.
func splitName(text string) (name, list string) {
	rest := strings.TrimPrefix(text, "@")
	name, list, _ = strings.Cut(rest, "@")
	return text[:len(text)-len(rest)] + name, list
}

// onePerList settles names that a list declares twice. Its rows are adjacent.
func onePerList(rows []cache.Row) []cache.Row {
	kept := rows[:0]
	for len(rows) > 0 {
		end := 1
		for end < len(rows) && rows[end].MarketplaceID == rows[0].MarketplaceID {
			end++
		}
		kept = append(kept, firstUsable(rows[:end], func(r cache.Row) verify.Verdicts { return r.Clients }))
		rows = rows[end:]
	}
	return kept
}

// firstUsable picks among one list's entries of a name as the clients do.
func firstUsable[T any](entries []T, verdicts func(T) verify.Verdicts) T {
	for _, client := range []verify.Client{verify.Iva, verify.Codex, verify.OpenChamber} {
		for _, e := range entries {
			if verdict, judged := verdicts(e)[client]; judged && verdict != verify.No {
				return e
			}
		}
	}
	return entries[0]
}

func inList(rows []cache.Row, list string) (found []cache.Row) {
	if list == "" {
		return rows
	}
	key, byName := cache.KeyOf(list), cache.IsListName(list)
	for _, r := range rows {
		if byName && r.Marketplace == list || r.MarketplaceKey == key || r.MarketplaceSource == list || r.MarketplaceHandle == list {
			found = append(found, r)
		}
	}
	return found
}

func choices(rows []cache.Row) []string {
	namesakes := map[string]int{}
	for _, r := range rows {
		namesakes[r.Marketplace]++
	}
	texts := make([]string, len(rows))
	for i, r := range rows {
		list := r.Marketplace
		if namesakes[list] > 1 || !cache.IsListName(list) {
			list = cmp.Or(r.MarketplaceSource, r.MarketplaceHandle)
		}
		texts[i] = r.Name + "@" + list
	}
	return slices.Compact(texts)
}
