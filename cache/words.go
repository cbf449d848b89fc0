package cache

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// We split text into words ourselves, and SQLite only splits at our spaces. No
// word holds one of these marks, so each begins a separate range of terms.
const (
	nameMark  = "§" // a word of the entry's name
	facetMark = "¤"
)

const (
	maxWordLength = 24   // in characters; longer words match by their beginning
	maxEntryWords = 1024 // distinct words indexed for one entry
	maxQueryWords = 32
)

// Fold returns a name without case or separators. Names with one fold are easily mistaken for each other.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == '.' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, plain(name))
}

// plain removes case, accents and differences of width.
func plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if 0x300 <= r && r <= 0x36f {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(text)))
}

func reverse(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r >= utf8.RuneSelf && unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// unspaced reports whether r is of a script in which spaces do not mark words.
func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// wordSet gathers distinct words, in order, up to a limit.
type wordSet struct {
	limit int
	seen  map[string]bool
	words []string
}

func newWordSet(limit, expected int) *wordSet {
	expected = min(expected, limit)
	return &wordSet{limit: limit, seen: make(map[string]bool, expected), words: make([]string, 0, expected)}
}

func (s *wordSet) put(word string) {
	if len(word) > maxWordLength {
		runes := []rune(word)
		word = string(runes[:min(len(runes), maxWordLength)])
	}
	if word != "" && len(s.words) < s.limit && !s.seen[word] {
		s.seen[word] = true
		s.words = append(s.words, word)
	}
}

// add takes the words of texts. In unspaced scripts each character begins a
// word of two, so that any part of a sentence is found.
func (s *wordSet) add(texts ...string) *wordSet {
	for _, text := range texts {
		for field := range strings.FieldsFuncSeq(plain(text), func(r rune) bool { return !inWord(r) }) {
			s.addField(field)
		}
	}
	return s
}

func (s *wordSet) addField(field string) {
	start := 0
	for at, r := range field {
		if !unspaced(r) {
			continue
		}
		s.put(field[start:at])
		start = at + utf8.RuneLen(r)
		if next, width := utf8.DecodeRuneInString(field[start:]); unspaced(next) {
			s.put(field[at : start+width])
		} else {
			s.put(field[at:start])
		}
	}
	s.put(field[start:])
}

func nameWords(name string) *wordSet { return newWordSet(maxEntryWords, 4).add(name, Fold(name)) }

// Words returns the words under which a search finds the entry, the most telling first.
func (e *Entry) Words() []string {
	words := newWordSet(maxEntryWords, 32*(1+len(e.Contents.Skills)))
	words.add(e.Name, Fold(e.Name)).add(e.Keywords...).add(e.Description)
	for _, skill := range e.Contents.Skills {
		words.add(skill.Name)
	}
	for _, server := range e.Contents.Servers {
		words.add(server.Name)
	}
	words.add(e.Contents.Commands...)
	if e.Extension != nil {
		words.add(e.Extension.Title).add(e.Extension.Commands...)
	}
	for _, skill := range e.Contents.Skills {
		words.add(skill.Description)
	}
	return words.words
}

func indexTerms(e *Entry) string {
	return strings.Join(e.Words(), " ") + marked(nameMark, nameWords(e.Name).words, "")
}

func marked(mark string, words []string, suffix string) string {
	if len(words) == 0 {
		return ""
	}
	return " " + mark + strings.Join(words, suffix+" "+mark) + suffix
}
