package cache

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// search fills a page from stages, each a rank. The index yields a stage in id
// order, so a page costs about the same however many entries match.
func (query *Query) search(ctx context.Context, q querier, after cursor, found *page) error {
	for number, stage := range query.stages() {
		if number < after.Stage {
			continue
		}
		var from int64
		if number == after.Stage {
			from = after.Entry
		}
		if err := found.fill(ctx, q, number, stage(from)); err != nil || found.full() {
			return err
		}
	}
	return nil
}

// stage is the statement for one rank's rows after an entry id.
type stage func(after int64) statement

func (query *Query) stages() (stages []stage) {
	fold, words := Fold(query.Text), queryWords(query.Text)
	for _, comparison := range []string{"=", "!="} {
		for rank := installsEverywhere; rank <= installsNowhere; rank++ {
			stages = append(stages, func(after int64) statement {
				return sqlOf(selectRows+` `+listsOfEntries+` WHERE e.fold = ? AND e.name `+comparison+` ? AND e.standing = ? AND +e.id > ? AND`,
					fold, strings.TrimSpace(query.Text), rank, after).then(query.filter()).add(`ORDER BY +e.id`)
			})
		}
	}
	if len(words) == 0 {
		return stages
	}
	inName, anywhere := marked(nameMark, words, "*"), marked("", words, "*")
	for rank := installsEverywhere; rank <= installsNowhere; rank++ {
		facets := " " + strings.Join(append(query.facets(), rank.facet()), " ")
		stages = append(stages, query.matching(inName+facets, fold), query.matching("("+anywhere+facets+") NOT ("+inName+")", fold))
	}
	return stages
}

func (query *Query) matching(expression, exceptFold string) stage {
	return func(after int64) statement {
		s := sqlOf(selectRows+` search CROSS JOIN lists l ON l.id = docid >> 20 CROSS JOIN entries e ON e.id = +docid
			WHERE search MATCH ? AND e.fold != ? AND`, expression, exceptFold)
		return s.then(query.idRange(after)).add(`AND`).then(query.filter()).add(`ORDER BY docid`)
	}
}

// idRange lets the index skip the lists that a query rules out, instead of yielding their matches.
func (query *Query) idRange(after int64) statement {
	if query.Marketplace == "" {
		return sqlOf(`docid > ?`, after)
	}
	lists := sqlOf(`FROM lists l WHERE`).then(query.called(query.Marketplace))
	return sqlOf(`docid > max(?, (SELECT coalesce(min(+l.id) << 20, 0) - 1`, after).then(lists).
		add(`)) AND docid < (SELECT coalesce(max(+l.id) + 1, 0) << 20`).then(lists).add(`)`)
}

func queryWords(text string) []string { return newWordSet(maxQueryWords, 4).add(text).words }

// Searchable is a row with the words that find it, for a search without a database.
type Searchable struct {
	Row
	// Words are those of [Entry.Words], joined by spaces.
	Words string `json:"words"`
}

// Match returns the rows that [DB.Plugins] would find for text, in the same ranks.
func Match(candidates []Searchable, text string) []Row {
	type hit struct {
		row  *Row
		rank int
	}
	var hits []hit
	fold, words := Fold(text), queryWords(text)
	for i := range candidates {
		c := &candidates[i]
		rank := int(standingOf(c.Clients))
		switch {
		case c.Name == strings.TrimSpace(text):
		case Fold(c.Name) == fold:
			rank += 3
		case len(words) == 0 || !beginWords(words, c.Words):
			continue
		case beginWords(words, strings.Join(nameWords(c.Name).words, " ")):
			rank = 6 + 2*rank
		default:
			rank = 7 + 2*rank
		}
		hits = append(hits, hit{&c.Row, rank})
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(a.rank, b.rank) })
	rows := make([]Row, len(hits))
	for i, h := range hits {
		rows[i] = *h.row
	}
	return rows
}

func beginWords(prefixes []string, words string) bool {
	return !slices.ContainsFunc(prefixes, func(prefix string) bool {
		return !strings.HasPrefix(words, prefix) && !strings.Contains(words, " "+prefix)
	})
}
