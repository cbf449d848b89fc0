package cachetest

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/verify"
)

const vocabulary = 30_000

// Word returns the made-up word of this rank; low ranks are the common ones.
func Word(rank int) string {
	const consonants, vowels = "cstpdrmbfalgvnwhk", "oeaiu"
	var word []byte
	for n := rank; ; n /= len(consonants) * len(vowels) {
		word = append(word, consonants[n%len(consonants)], vowels[n/len(consonants)%len(vowels)])
		if n < len(consonants)*len(vowels) {
			return string(word) + "n"
		}
	}
}

// Generate returns the list of this number, always the same, shaped like real
// ones: words follow Zipf's law, one name in ten recurs in other lists, Codex
// installs most entries and Iva few.
func Generate(number, entries int) *cache.Snapshot {
	random := rand.New(rand.NewPCG(uint64(number), 1))
	g := generator{random, rand.NewZipf(random, 1.1, 4, vocabulary)}
	s := List(fmt.Sprintf("owner%d/plugins", number), fmt.Sprintf("%s-%d", g.words(1, ""), number))
	for i := range entries {
		name := fmt.Sprintf("%s-%d-%d", g.words(2, "-"), number, i)
		if random.IntN(10) == 0 {
			name = Word(random.IntN(3000)) + "-tools"
		}
		s.Entries = append(s.Entries, g.entry(name))
	}
	return s
}

type generator struct {
	random *rand.Rand
	zipf   *rand.Zipf
}

func (g generator) words(count int, separator string) string {
	words := make([]string, count)
	for i := range words {
		words[i] = Word(int(g.zipf.Uint64()))
	}
	return strings.Join(words, separator)
}

func (g generator) entry(name string) cache.Entry {
	options := []Option{Described(g.words(20, " "))}
	for range g.random.IntN(7) {
		options = append(options, Skill(g.words(3, "-"), g.words(35, " ")))
	}
	const reason = "the plugin has no manifest that this client reads, so it cannot be installed as it is"
	switch n := g.random.IntN(100); {
	case n < 20:
		options = append(options, RefusedBy(reason, verify.Iva, verify.Codex))
	case n < 97:
		options = append(options, RefusedBy(reason, verify.Iva))
	}
	e := Plugin(name, options...)
	e.Keywords = strings.Fields(g.words(4, " "))
	return e
}
