package cache

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/marketplace-index/marketplace-index/verify"
)

// withheld stands in for a local path in a message.
const withheld = "(local path)"

// Encode returns the snapshot as JSON without its time and error, so that an
// unchanged list gives the same bytes. Digest is their SHA-256 and Size their length.
func (s *Snapshot) Encode() []byte { return s.encodeWith(encodeEntries(s.Entries)) }

func encodeEntries(entries []Entry) [][]byte {
	bodies := make([][]byte, len(entries))
	inParallel(len(entries), func(i int) { bodies[i] = stableJSON(&entries[i]) })
	return bodies
}

// encodeWith splices in entries that are already encoded, since they are nearly all of the work.
func (s *Snapshot) encodeWith(bodies [][]byte) []byte {
	head := *s
	head.CheckedAt, head.Error, head.Entries = time.Time{}, "", []Entry{}
	opening := bytes.TrimSuffix(stableJSON(&head), []byte("]}"))
	return slices.Concat(opening, bytes.Join(bodies, []byte(",")), []byte("]}"))
}

// stableJSON gives the bytes that value would also give after a round trip,
// which differ where a string is not valid UTF-8.
func stableJSON[T any](value *T) []byte {
	encoded := toJSON(value)
	var decoded T
	if bytes.Contains(encoded, []byte(`\ufffd`)) && fromJSON(encoded, &decoded) == nil {
		return toJSON(&decoded)
	}
	return encoded
}

// view sums up a snapshot as one audience sees it.
type view struct {
	digest [sha256.Size]byte
	size   int
	counts Counts
}

func viewsOf(s *Snapshot, bodies [][]byte) (views [public + 1]view) {
	var previous *Snapshot
	for who := owner; who <= public; who++ {
		seen := s.seenBy(who)
		switch {
		case seen == previous:
			views[who] = views[who-1]
			continue
		case seen != s:
			bodies = encodeEntries(seen.Entries)
		}
		encoded := seen.encodeWith(bodies)
		views[who], previous = view{sha256.Sum256(encoded), len(encoded), seen.Counts}, seen
	}
	return views
}

// seenBy returns s itself if there is nothing to keep from the audience.
func (s *Snapshot) seenBy(who audience) *Snapshot {
	hidden := func(e Entry) bool { return e.Private && who == public }
	onDisk := func(e Entry) bool { return isLocalURL(e.Target.URL) }
	if who == owner || !s.Local && !slices.ContainsFunc(s.Entries, hidden) && !slices.ContainsFunc(s.Entries, onDisk) {
		return s
	}
	seen := *s
	seen.Entries = slices.DeleteFunc(slices.Clone(s.Entries), hidden)
	for i := range seen.Entries {
		seen.Entries[i].withhold(&s.Marketplace)
	}
	seen.Counts = countVerdicts(seen.Entries)
	seen.Findings = withholdFindings(s.Findings, pathEraser(s.Local, s.Source, ""))
	seen.withhold()
	return &seen
}

func (m *Marketplace) withhold() {
	m.Error = anyPath().ReplaceAllString(pathEraser(m.Local, m.Source, "")(m.Error), "${1}"+withheld)
	if m.Local {
		m.Key, m.Source = "local:"+m.Handle, ""
	}
}

func (e *Entry) withhold(list *Marketplace) {
	e.Findings = withholdFindings(e.Findings, pathEraser(list.Local, list.Source, e.Target.URL))
	if isLocalURL(e.Target.URL) {
		e.Target.URL = ""
	}
}

func (r *Row) withhold(local bool) {
	erase := pathEraser(local, r.MarketplaceSource, r.Target.URL)
	r.Reasons = maps.Clone(r.Reasons)
	for client, reason := range r.Reasons {
		r.Reasons[client] = Reason{reason.Rule, erase(reason.Message)}
	}
	if isLocalURL(r.Target.URL) {
		r.Target.URL = ""
	}
	if local {
		r.MarketplaceKey, r.MarketplaceSource = "local:"+r.MarketplaceHandle, ""
	}
}

func withholdFindings(findings []verify.Finding, erase func(string) string) []verify.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		f := &findings[i]
		f.Message, f.Remedy = erase(f.Message), erase(f.Remedy)
		if isLocalURL(f.Repository) {
			f.Repository = withheld
		}
	}
	return findings
}

var anyPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s"'(=` + "`" + `])(?:file://|/|~/)[^\s"'` + "`" + `]*[^\s"':,.)` + "`" + `]`)
})

func isLocalURL(url string) bool { return filepath.IsAbs(url) || strings.HasPrefix(url, "file:") }

// pathEraser returns a function that takes local paths out of a message about
// a list or its entry. The known ones go first, as they may hold spaces.
func pathEraser(local bool, listSource, entryURL string) func(string) string {
	var paths []string
	if isLocalURL(entryURL) {
		paths = append(paths, entryURL)
	}
	if local {
		paths = append(paths, listSource, strings.TrimPrefix(listSource, "file://"))
	}
	return func(text string) string {
		if len(paths) == 0 || !strings.Contains(text, "/") {
			return text
		}
		for _, path := range paths {
			if len(path) > 1 {
				text = strings.ReplaceAll(text, path, withheld)
			}
		}
		return anyPath().ReplaceAllString(text, "${1}"+withheld)
	}
}

func countVerdicts(entries []Entry) Counts {
	counts := Counts{Entries: len(entries), Installable: map[verify.Client]int{verify.Iva: 0, verify.Codex: 0}}
	for i := range entries {
		unknown := false
		for client, verdict := range entries[i].Clients {
			if verdict == verify.Yes {
				counts.Installable[client]++
			}
			unknown = unknown || verdict == verify.Unknown
		}
		if unknown {
			counts.Unknown++
		}
		if entries[i].Kind == verify.KindExtension {
			counts.Extensions++
		}
	}
	return counts
}
