package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/source"
)

// Scope says which lists a question is about, and who is asking.
type Scope struct {
	// IDs are the copies to consider. Nil means one copy of every list, the
	// crawled one if there is one; empty means none.
	IDs []int64
	// PublicOnly leaves out private lists, private entries and lists that were
	// never read, which may prove private. It also withholds local paths.
	PublicOnly bool
	// Named are keys of lists shown in full despite PublicOnly, but still without paths.
	Named []string
	// Hidden are keys of lists to leave out.
	Hidden []string
}

// audience is how much of one list a scope sees.
type audience int

const (
	owner  audience = iota // everything
	guest                  // everything but local paths
	public                 // nor anything private
)

func (s Scope) audience(key string) audience {
	switch {
	case !s.PublicOnly:
		return owner
	case slices.Contains(s.Named, key):
		return guest
	}
	return public
}

// audienceOfList is [Scope.audience] for the list l.
func (s Scope) audienceOfList() statement {
	if !s.PublicOnly {
		return sqlOf(`?`, owner)
	}
	return sqlOf(`CASE WHEN`).then(s.named()).add(`THEN ? ELSE ? END`, guest, public)
}

func (s Scope) named() statement {
	if len(s.Named) == 0 {
		return sqlOf(`0`)
	}
	return sqlOf(`l.key`).then(among(s.Named))
}

// among takes any number of values as one argument, so the statement can be reused.
func among[T int64 | string](values []T) statement {
	return sqlOf(`IN (SELECT value FROM json_each(?))`, string(toJSON(values)))
}

// lists is the condition that the list l is in scope.
func (s Scope) lists() statement {
	where := sqlOf(`(l.via = '' OR NOT EXISTS (SELECT 1 FROM lists o WHERE o.key = l.key AND o.via < l.via AND o.checked_at != 0))`)
	if s.IDs != nil {
		where = sqlOf(`l.id`).then(among(s.IDs))
	}
	if len(s.Hidden) > 0 {
		where = where.add(`AND l.key NOT`).then(among(s.Hidden))
	}
	if s.PublicOnly {
		where = where.add(`AND (NOT l.private AND l.checked_at != 0 OR`).then(s.named()).add(`)`)
	}
	return where
}

// entries is the condition that the entry e, of the list l, is in scope.
func (s Scope) entries() statement {
	if !s.PublicOnly {
		return s.lists()
	}
	return s.lists().add(`AND (e.private IS NOT 1 OR`).then(s.named()).add(`)`)
}

// called is the condition that text is the name, handle or source of the list l.
func (s Scope) called(text string) statement {
	where := sqlOf(`(l.handle = ? OR l.key = ? AND NOT (l.local AND ?)`, text, KeyOf(text), s.PublicOnly)
	if IsListName(text) {
		where = where.add(`OR l.name = ?`, text)
	}
	return where.add(`)`)
}

// IsListName reports whether text can refer to a list by its name. A list picks
// its own name, so one that looks like another's source or handle does not count.
func IsListName(text string) bool {
	isHandle := len(text) == 2*handleBytes && strings.Trim(text, "0123456789abcdef") == ""
	return text != "" && text == strings.TrimSpace(text) && !strings.ContainsAny(text, "/:") && !isHandle
}

// KeyOf returns the key of the list whose source is text, or text itself if it is no source.
func KeyOf(text string) string {
	if parsed, err := source.Parse(text); err == nil {
		return parsed.Key()
	}
	return text
}

const handleBytes = 10

// handleOf gives a list a short id that is the same in every cache and shows no path.
func handleOf(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:handleBytes])
}
