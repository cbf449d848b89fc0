package cache

import (
	"encoding/base64"
	"encoding/json"
	"errors"
)

// ErrBadCursor means that a cursor is not one that a query returned.
var ErrBadCursor = errors.New("not a cursor from an earlier page")

// cursor is the last item of a page. It holds sort keys rather than a count, so
// a refresh of another list neither repeats nor skips rows, and only keys that
// the page itself showed.
type cursor struct {
	Name   string    `json:"n,omitempty"`
	Handle string    `json:"h,omitempty"`
	Kind   ClaimKind `json:"k,omitempty"`
	Stage  int       `json:"s,omitempty"`
	Entry  int64     `json:"e,omitempty"`
}

func (c cursor) String() string { return base64.RawURLEncoding.EncodeToString(toJSON(c)) }

func parseCursor(text string) (c cursor, err error) {
	if text == "" {
		return c, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(data, &c) != nil || c.Stage < 0 {
		return c, ErrBadCursor
	}
	return c, nil
}

// oneMore is the SQL limit that tells whether a page has a next one.
func oneMore(limit int) int {
	if limit <= 0 {
		return -1
	}
	return limit + 1
}
