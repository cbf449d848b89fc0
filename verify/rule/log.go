package rule

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/internal/secret"
)

// MaxRepeats is how many findings of one rule are kept for one list, entry or plugin.
const MaxRepeats = 100

// Log collects findings on behalf of some clients. A rule that affects none of them is not recorded.
type Log struct {
	*record
	clients []Client
	// losers are the clients that lost something since the last call of Part.
	losers map[Client]bool
}

type record struct {
	findings []Finding
	repeats  map[string]int
}

// NewLog returns an empty log.
func NewLog(clients ...Client) Log {
	return Log{record: &record{repeats: map[string]int{}}, clients: clients, losers: map[Client]bool{}}
}

// Findings returns all that was recorded, through any view of the log.
func (l Log) Findings() []Finding { return l.findings }

// For narrows the log to those of its clients that are named.
func (l Log) For(clients ...Client) Log {
	l.clients = slices.DeleteFunc(slices.Clone(l.clients), func(c Client) bool { return !slices.Contains(clients, c) })
	return l
}

// Part starts the check of something that clients load or lose as a whole.
func (l Log) Part() Log {
	l.losers = map[Client]bool{}
	return l
}

// Spared returns the clients that have lost nothing since [Log.Part].
func (l Log) Spared() []Client {
	return slices.DeleteFunc(slices.Clone(l.clients), func(c Client) bool { return l.losers[c] })
}

// Loads reports whether some client has lost nothing since [Log.Part].
func (l Log) Loads() bool {
	return slices.ContainsFunc(l.clients, func(c Client) bool { return !l.losers[c] })
}

// Add records a finding. Arguments of type string are taken for text from the
// input, and are masked and cut short. The result is valid until the next call.
func (l Log) Add(r *Rule, at Spot, format string, args ...any) *Finding {
	kept := maps.Clone(r.Effects)
	maps.DeleteFunc(kept, func(c Client, _ Effect) bool { return !slices.Contains(l.clients, c) })
	if len(kept) == 0 && len(r.Effects) > 0 {
		return &Finding{}
	}
	for c := range kept {
		l.losers[c] = true
	}
	key := fmt.Sprint(r.ID, kept) // so that the cap never hides what another client loses
	if l.repeats[key]++; l.repeats[key] > MaxRepeats {
		return &Finding{}
	}
	f := Finding{Rule: r.ID, Message: fmt.Sprintf(format, tamed(args)...), Remedy: r.Remedy, Effects: kept}
	f.Severity = f.Grade(l.clients, false)
	at.place(&f)
	l.findings = append(l.findings, f)
	return &l.findings[len(l.findings)-1]
}

func tamed(args []any) []any {
	const longest, context = 300, 1000
	args = slices.Clone(args)
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = Clip(secret.Mask(Clip(text, context)), longest)
		}
	}
	return args
}

// Clip cuts text to at most n characters, and marks the cut.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	if short := fmt.Sprintf("%.*s", n, text); len(short) == len(text) {
		return text
	}
	return fmt.Sprintf("%.*s…", n-1, text)
}

// Replace attaches the repair of writing text over span.
func (f *Finding) Replace(span jsondoc.Span, text string) {
	f.Fix = &Fix{Start: span.Start, End: span.End, Text: text}
}

// Rewrite attaches the repair of writing text over span as a JSON string.
func (f *Finding) Rewrite(span jsondoc.Span, text string) {
	if quoted, err := jsontext.AppendQuote(nil, text); err == nil {
		f.Replace(span, string(quoted))
	}
}
