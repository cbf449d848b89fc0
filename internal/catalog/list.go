package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

// List is one of the owner's lists, with the copy that stands for it.
type List struct {
	cache.Marketplace
	// Stale means not confirmed in this run.
	Stale bool `json:"stale"`
	// Convertible counts the entries that need --convert. Only [Catalog.Add] sets it.
	Convertible int `json:"convertible,omitempty"`
	// Origin is the parsed source, which may hold credentials.
	Origin source.Source `json:"-"`

	// recorded is the text in plugins.json.
	recorded string
	// invalid is set when that text is no source.
	invalid bool
	// broken is set when the source was reached and holds no usable list.
	broken bool
	// adding is set while the list is being added, which needs its whole snapshot.
	adding   bool
	snapshot *cache.Snapshot
}

func newList(recorded string) *List {
	origin, err := source.Parse(recorded)
	list := &List{Origin: origin, Stale: true, recorded: recorded}
	if err != nil {
		list.Key, list.Source = recorded, source.Redact(recorded)
		list.Error, list.invalid, list.broken = err.Error(), true, true
		return list
	}
	list.Key, list.Source = origin.Key(), origin.String()
	return list
}

// WasRead reports whether any copy of the list is at hand.
func (l *List) WasRead() bool { return !l.CheckedAt.IsZero() }

// Label is the list's name, or its source while that is unknown.
func (l *List) Label() string { return cmp.Or(l.Name, l.Source) }

// Condition says why the list is not known to be current; it is empty if it is.
func (l *List) Condition() string {
	var condition string
	switch {
	case !l.WasRead():
		condition = "never read"
	case l.Stale:
		condition = "stale, last checked " + term.Age(l.CheckedAt)
	default:
		return ""
	}
	if l.Error != "" {
		condition += ": " + l.Error
	}
	return condition
}

// Lists are the owner's lists, in the owner's order.
type Lists []*List

func newLists(recorded []string) Lists {
	var lists Lists
	seen := make(map[string]bool, len(recorded))
	for _, text := range recorded {
		if list := newList(text); !seen[list.Key] {
			lists, seen[list.Key] = append(lists, list), true
		}
	}
	return lists
}

func (lists Lists) where(keep func(*List) bool) Lists {
	return slices.DeleteFunc(slices.Clone(lists), func(l *List) bool { return !keep(l) })
}

func (lists Lists) withKey(key string) *List {
	if at := slices.IndexFunc(lists, func(l *List) bool { return l.Key == key }); at >= 0 {
		return lists[at]
	}
	return nil
}

// byKey is withKey for many questions.
func (lists Lists) byKey() map[string]*List {
	index := make(map[string]*List, len(lists))
	for _, list := range lists {
		index[list.Key] = list
	}
	return index
}

func (lists Lists) keys() []string {
	keys := make([]string, len(lists))
	for i, list := range lists {
		keys[i] = list.Key
	}
	return keys
}

// Unread returns the lists of which no copy is at hand.
func (lists Lists) Unread() Lists { return lists.where(func(l *List) bool { return !l.WasRead() }) }

// Called returns the lists that a name or a source refers to.
func (lists Lists) Called(text string) Lists {
	key := cache.KeyOf(text)
	return lists.where(func(l *List) bool {
		return l.Key == key || cache.IsListName(text) && (l.Name == text || l.Handle == text)
	})
}

// Scope limits a question to the cache to these lists.
func (lists Lists) Scope() cache.Scope {
	ids := []int64{}
	for _, list := range lists.where((*List).WasRead) {
		ids = append(ids, list.ID)
	}
	return cache.Scope{IDs: ids}
}

// Conditions describes each list that is not known to be current, one a line.
func (lists Lists) Conditions() string {
	var lines []string
	for _, list := range lists {
		if condition := list.Condition(); condition != "" {
			lines = append(lines, fmt.Sprintf("%s: %s", list.Label(), condition))
		}
	}
	return strings.Join(lines, "\n")
}
