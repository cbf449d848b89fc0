package jsondoc

import "bytes"

// blankExtras returns a copy of data with spaces in place of a byte order mark,
// comments and trailing commas, so that every other byte keeps its offset.
func blankExtras(data []byte) ([]byte, []Fault) {
	clean := bytes.Clone(data)
	var faults faultList
	blank := func(cause Cause, start, end int, message string) {
		copy(clean[start:end], bytes.Repeat([]byte(" "), end-start))
		faults.add(cause, Span{start, end}, message)
	}
	if bytes.HasPrefix(data, bom) {
		blank(BOM, 0, len(bom), "the file starts with a byte order mark (BOM)")
	}
	last := -1 // the latest byte that is neither space nor comment
	for i := 0; i < len(clean); i++ {
		if n := commentLength(clean[i:]); n > 0 {
			blank(Comment, i, i+n, "JSON allows no comments")
		}
		switch clean[i] {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			i = closingQuote(clean, i)
		case '}', ']':
			if last >= 0 && clean[last] == ',' {
				blank(TrailingComma, last, last+1, "JSON allows no trailing comma")
			}
		case '/':
			return clean, faults.all // a syntax error, past which nothing is read
		}
		last = i
	}
	return clean, faults.all
}

func commentLength(text []byte) int {
	switch {
	case bytes.HasPrefix(text, []byte("//")):
		if n := bytes.IndexAny(text, "\r\n"); n >= 0 {
			return n
		}
		return len(text)
	case bytes.HasPrefix(text, []byte("/*")):
		if n := bytes.Index(text[2:], []byte("*/")); n >= 0 {
			return n + len("/**/")
		}
	}
	return 0
}

func closingQuote(data []byte, open int) int {
	for i := open + 1; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(data) - 1
}
