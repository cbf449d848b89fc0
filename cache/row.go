package cache

import (
	"database/sql"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/verify"
)

// Row is an entry as listings show it. Rows may share their maps, which are only to be read.
type Row struct {
	Name              string          `json:"name"`
	Marketplace       string          `json:"marketplace"`
	MarketplaceSource string          `json:"marketplace_source"`
	MarketplaceHandle string          `json:"marketplace_id"`
	Clients           verify.Verdicts `json:"clients"`
	// Stale is set when the latest attempt at the entry or its list failed.
	Stale bool        `json:"stale"`
	Kind  verify.Kind `json:"kind"`
	// ID and Permissions are an extension's, as in [verify.Result].
	ID          string        `json:"id,omitempty"`
	Permissions []string      `json:"permissions,omitzero"`
	Version     string        `json:"version,omitempty"`
	Description string        `json:"description,omitempty"`
	Target      verify.Target `json:"source"`
	Commit      string        `json:"commit,omitempty"`
	Tree        string        `json:"tree,omitempty"`
	// Summary names the contents in one line.
	Summary string `json:"summary,omitempty"`
	// Reasons explains each verdict other than yes.
	Reasons map[verify.Client]Reason `json:"reasons,omitempty"`

	MarketplaceID  int64  `json:"-"`
	MarketplaceKey string `json:"-"`
	// Position is the entry's place in its list, from 0.
	Position int `json:"-"`
}

// Reason is the finding that decides a verdict.
type Reason struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

// Row returns an entry of this list as listings show it.
func (m *Marketplace) Row(e *Entry) Row {
	r := rowOf(e)
	r.Marketplace, r.MarketplaceSource, r.MarketplaceHandle = m.Name, m.Source, m.Handle
	r.MarketplaceID, r.MarketplaceKey = m.ID, m.Key
	r.Stale = r.Stale || m.Error != ""
	return *r
}

func rowOf(e *Entry) *Row {
	r := &Row{Name: e.Name, Clients: e.Clients, Stale: e.Stale, Kind: e.Kind, Version: e.Version, Description: e.Description,
		Target: e.Target, Commit: e.Commit, Tree: e.Tree, Summary: e.Summary(), ID: e.ID, Permissions: e.Permissions}
	for client, verdict := range e.Clients {
		if finding, ok := verify.Reason(e.Result, client); ok && verdict != verify.Yes {
			r.explain(client, Reason{finding.Rule, finding.Message})
		}
	}
	return r
}

func (r *Row) explain(client verify.Client, reason Reason) {
	if r.Reasons == nil {
		r.Reasons = map[verify.Client]Reason{}
	}
	r.Reasons[client] = reason
}

// texts are the plain fields of a packed row, in their stored order. Changing it needs a migration.
func (r *Row) texts() [16]*string {
	t := &r.Target
	return [...]*string{&r.Name, (*string)(&r.Kind), &r.Version, &r.Description, &r.Commit, &r.Tree, &r.Summary, &r.ID,
		(*string)(&t.Kind), &t.URL, &t.Path, &t.Ref, &t.SHA, &t.Package, &t.Version, &t.Registry}
}

// packRow stores a row as a checksum, the stale flag and strings with their
// lengths. Decoding JSON instead would take most of a listing's time.
func packRow(r *Row) []byte {
	packed := make([]byte, crc32.Size+1, 512)
	if r.Stale {
		packed[crc32.Size] = 1
	}
	put := func(texts ...string) {
		for _, text := range texts {
			packed = append(binary.AppendUvarint(packed, uint64(len(text))), text...)
		}
	}
	for _, text := range r.texts() {
		put(*text)
	}
	put(packPermissions(r.Permissions))
	for _, client := range slices.Sorted(maps.Keys(r.Clients)) {
		put(string(client), string(r.Clients[client]), r.Reasons[client].Rule, r.Reasons[client].Message)
	}
	binary.LittleEndian.PutUint32(packed, crc32.ChecksumIEEE(packed[crc32.Size:]))
	return packed
}

// packPermissions is empty only for nil, which differs from asking for nothing.
func packPermissions(names []string) string {
	if names == nil {
		return ""
	}
	return " " + strings.Join(names, " ")
}

// judged holds rows by the packed text of their verdicts and reasons. Most rows
// repeat one of a few, and sharing its maps halves what a listing allocates.
type judged map[string]*Row

func unpackRow(packed []byte, r *Row, known judged) error {
	if len(packed) <= crc32.Size || binary.LittleEndian.Uint32(packed) != crc32.ChecksumIEEE(packed[crc32.Size:]) {
		return fmt.Errorf("%w: a row fails its checksum", errCorrupt)
	}
	r.Stale = packed[crc32.Size] == 1
	all, at := string(packed), crc32.Size+1
	next := func() string {
		length, width := binary.Uvarint(packed[at:])
		start := at + max(width, 0)
		if at = len(all); width > 0 && length < uint64(len(all[start:])) {
			at = start + int(length)
		}
		return all[start:at]
	}
	for _, text := range r.texts() {
		*text = next()
	}
	if names := next(); names != "" {
		r.Permissions = strings.Fields(names)
	}
	like := known[all[at:]]
	if like == nil {
		like = &Row{Clients: verify.Verdicts{}}
		known[all[at:]] = like
		for at < len(all) {
			client := verify.Client(next())
			like.Clients[client] = verify.Verdict(next())
			if reason := (Reason{next(), next()}); reason != (Reason{}) {
				like.explain(client, reason)
			}
		}
	}
	r.Clients, r.Reasons = like.Clients, like.Reasons
	return nil
}

// selectRows begins a statement for [scanRow], over the entries e and their lists l.
const selectRows = `SELECT e.id, e.row, l.name, l.source, l.handle, l.key, l.local, l.error != '' FROM`

// The joins are fixed, since the planner cannot know that an id holds its list's.
const (
	entriesOfLists = `lists l CROSS JOIN entries e ON e.id BETWEEN l.id << 20 AND (l.id << 20) + 1048575`
	listsOfEntries = `entries e CROSS JOIN lists l ON l.id = e.id >> 20`
)

// scanRows returns a visitor that appends each row to into.
func scanRows(scope Scope, into *[]Row) func(*sql.Rows) error {
	var (
		r             Row
		id            int64
		packed        sql.RawBytes
		local, failed bool
	)
	known := judged{}
	columns := []any{&id, &packed, &r.Marketplace, &r.MarketplaceSource, &r.MarketplaceHandle, &r.MarketplaceKey, &local, &failed}
	return func(rows *sql.Rows) error {
		r = Row{}
		if err := scan(rows, columns...); err != nil {
			return err
		}
		if err := unpackRow(packed, &r, known); err != nil {
			return err
		}
		r.MarketplaceID, r.Position, r.Stale = id>>positionBits, int(id&listSlot), r.Stale || failed
		if scope.PublicOnly {
			r.withhold(local)
		}
		*into = append(*into, r)
		return nil
	}
}
