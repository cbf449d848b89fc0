package rule

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
)

// CheckJSON records under r each fault that stops one of the log's clients from
// parsing the file. It reports whether the whole value could be read all the same.
// Repeated keys are left to [Log.CheckRepeats].
func (l Log) CheckJSON(r *Rule, file *File) bool {
	for _, fault := range file.Faults {
		log := l
		switch fault.Cause {
		case jsondoc.RepeatedKey:
			continue
		case jsondoc.BOM, jsondoc.BadUTF8:
			log = l.For(Codex)
		default:
		}
		finding := log.Add(r, file.At(fault.Start), "%s", fault.Message)
		if slices.Contains([]jsondoc.Cause{jsondoc.BOM, jsondoc.TrailingComma}, fault.Cause) {
			finding.Replace(fault.Span, "")
		}
	}
	return file.Root.Complete()
}

// CheckRepeats records the repeated keys of an object: under r those that Codex
// refuses to see twice, and as a warning the others.
func (l Log) CheckRepeats(r *Rule, file *File, object *jsondoc.Value, refused ...string) {
	for _, repeat := range object.Repeats() {
		if slices.Contains(refused, repeat.Key) {
			l.For(Codex).Add(r, file.Key(repeat), "the key %q is repeated", repeat.Key)
		} else {
			l.Add(RepeatedKey, file.Key(repeat), "the key %q is repeated; the last one counts", repeat.Key)
		}
	}
}

// CheckSpelling warns of keys that are not among those known but are close to one that is absent, once for each.
// It leaves misspellings of the required keys to [Log.Missing].
func (l Log) CheckSpelling(file *File, object *jsondoc.Value, known []string, required ...string) {
	settled := slices.Clone(required)
	for _, member := range object.Members() {
		if slices.Contains(known, member.Key) {
			continue
		}
		if meant := Nearest(member.Key, known); meant != "" && !slices.Contains(settled, meant) {
			if settled = append(settled, meant); object.Get(meant) == nil {
				l.Misspelt(MistypedKey, file, member, meant)
			}
		}
	}
}

// Misspelt records that a member's key should be meant.
func (l Log) Misspelt(r *Rule, file *File, member *jsondoc.Value, meant string) {
	finding := l.Add(r, file.Key(member), "unknown key %q; did you mean %q?", member.Key, meant)
	if fold(member.Key) == fold(meant) {
		finding.Rewrite(member.KeySpan, meant)
	}
}

// Missing records that an object lacks a required key, at its misspelling if there is one.
func (l Log) Missing(r *Rule, file *File, object *jsondoc.Value, key string) {
	for _, member := range object.Members() {
		if Nearest(member.Key, []string{key}) != "" {
			l.Add(r, file.Key(member), "%q is missing; did you mean it by %q?", key, member.Key).Rewrite(member.KeySpan, key)
			return
		}
	}
	l.Add(r, file.Value(object), "%q is missing", key)
}

// Want records that an object's key is missing or of another type, and reports whether all is well.
func (l Log) Want(r *Rule, file *File, object *jsondoc.Value, key string, kinds ...jsondoc.Kind) bool {
	switch v := object.Get(key); {
	case v.Is(kinds...):
		return true
	case v == nil:
		l.Missing(r, file, object, key)
	default:
		l.Add(r, file.Value(v), "%q must be %s, not %s", key, kinds[0], v.Kind())
	}
	return false
}

// Nearest returns the choice that word is most likely a slip for, or "".
func Nearest(word string, choices []string) string {
	const shortWord = 7
	word = fold(word)
	nearest, least := "", 3
	if len(word) <= shortWord {
		least = 2
	}
	for _, choice := range choices {
		if d := distance(word, fold(choice)); d < least {
			nearest, least = choice, d
		}
	}
	return nearest
}

// distance counts two swapped letters as one slip.
func distance(a, b string) int {
	if gap := max(len(a)-len(b), len(b)-len(a)); gap > 2 {
		return gap
	}
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return d
}

func fold(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(key), "_", ""), "-", "")
}
