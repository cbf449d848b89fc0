package pages

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
)

// Terms that the cache has no need of, since it keeps these in columns. assets/search.js reads them.
const (
	exactMark = "="
	foldMark  = "~"
	listMark  = "@"
)

// termFileSize is about how many bytes a browser fetches for one word of a search.
const termFileSize = 48 << 10

// searchIndex is the cache's own terms, inverted and cut into small files, so
// that a search fetches little however large the catalogue is. The files are
// scripts, since a page opened from a disk may load those but may not fetch data.
type searchIndex struct {
	put      func(path string, data []byte) error
	postings map[string]*postings
	head     searchHead
	// cards are rendered, and wait for their file to fill.
	cards []string
}

// searchHead names the other files. Entries are numbered in the order of listings.
type searchHead struct {
	Count    int `json:"count"`
	PageSize int `json:"pageSize"`
	// Cards are files of PageSize rendered entries each.
	Cards []string `json:"cards"`
	// Terms are in order, each with the terms from its First up to the next file's.
	Terms []termFile `json:"terms"`
}

type termFile struct {
	First string `json:"first"`
	File  string `json:"file"`
}

// postings are the entries that have a term, as the gaps between their numbers, in base 36.
type postings struct {
	gaps []byte
	last int
}

func (x *searchIndex) add(handle string, e *cache.Entry, c *card) error {
	for _, term := range append(e.Terms(), exactMark+e.Name, foldMark+cache.Fold(e.Name), listMark+handle) {
		p := x.postings[term]
		if p == nil {
			p = &postings{}
			x.postings[strings.Clone(term)] = p
		} else {
			p.gaps = append(p.gaps, ' ')
		}
		p.gaps, p.last = strconv.AppendInt(p.gaps, int64(x.head.Count-p.last), 36), x.head.Count
	}
	x.head.Count++
	html, err := render("card", c)
	if x.cards = append(x.cards, string(html)); err != nil || len(x.cards) < pageSize {
		return err
	}
	return x.putCards()
}

func (x *searchIndex) putCards() error {
	file, err := x.putScript(x.cards)
	x.head.Cards, x.cards = append(x.head.Cards, file), nil
	return err
}

// finish returns the path of the head.
func (x *searchIndex) finish() (string, error) {
	if err := x.putCards(); err != nil {
		return "", err
	}
	var batch [][2]string
	size := 0
	x.head.PageSize, x.head.Terms = pageSize, []termFile{}
	for i, term := range slices.Sorted(maps.Keys(x.postings)) {
		batch = append(batch, [2]string{term, string(x.postings[term].gaps)})
		if size += len(term) + len(x.postings[term].gaps) + len(`["",""],`); size < termFileSize && i < len(x.postings)-1 {
			continue
		}
		file, err := x.putScript(batch)
		if err != nil {
			return "", err
		}
		x.head.Terms, batch, size = append(x.head.Terms, termFile{batch[0][0], file}), nil, 0
	}
	return x.putScript(x.head)
}

func (x *searchIndex) putScript(value any) (path string, err error) {
	script := bytes.NewBufferString("document.currentScript.data=")
	encoder := json.NewEncoder(script)
	encoder.SetEscapeHTML(false) // the file is never part of a page
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	sum := sha256.Sum256(script.Bytes())
	path = fmt.Sprintf("%s%x.js", SearchFolder, sum[:10])
	return path, x.put(path, script.Bytes())
}
