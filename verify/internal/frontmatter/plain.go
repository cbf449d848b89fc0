package frontmatter

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// isPlain reports whether [byLine] reads the block exactly as YAML does. Most
// frontmatter is that simple, and a YAML parser would be most of a check's time.
func isPlain(lines []line) bool {
	var names, descriptions, metadata int
	for len(lines) > 0 {
		head, body := lines[0], indented(lines[1:])
		lines = lines[1+len(body):]
		if head.indent > 0 || !isWord(head.key) || !isPlainMember(head, body) {
			return false
		}
		switch head.key {
		case "name":
			names++
		case "description":
			descriptions++
		case "metadata":
			metadata++
		}
	}
	return names <= 1 && descriptions <= 1 && metadata <= 1
}

func indented(lines []line) []line {
	n := 0
	for n < len(lines) && lines[n].indent > 0 {
		n++
	}
	return lines[:n]
}

func isBlockHeader(value string) bool {
	return value == ">" || value == ">-" || value == "|" || value == "|-"
}

func isPlainMember(head line, body []line) bool {
	isText := head.key == "name" || head.key == "description"
	switch {
	case head.key == "metadata" && head.value != "":
		return false
	case isBlockHeader(head.value):
		return every(body, func(l line) bool { return len(l.text) > l.indent && isPrintable(l.text) })
	case head.value != "":
		return len(body) == 0 && isPlainScalar(head.value)
	case isText:
		return false
	}
	return every(body, func(l line) bool { return isWord(l.key) && isPlainScalar(l.value) }) ||
		head.key != "metadata" && every(body, isPlainItem)
}

func isPlainItem(l line) bool {
	item, ok := strings.CutPrefix(l.text[l.indent:], "- ")
	return ok && isPlainScalar(item)
}

// every also demands one indentation throughout.
func every(body []line, ok func(line) bool) bool {
	for _, l := range body {
		if l.indent != body[0].indent || !ok(l) {
			return false
		}
	}
	return true
}

func isWord(key string) bool {
	const longest = 64
	return key != "" && len(key) <= longest && key[0] != '-' &&
		!strings.ContainsFunc(key, func(r rune) bool { return r != '-' && r != '_' && (r|0x20 < 'a' || r|0x20 > 'z') })
}

func isPlainScalar(value string) bool {
	if value == "" || !isPrintable(value) {
		return false
	}
	if inner, quoted := unquote(value); quoted {
		return !strings.ContainsAny(inner, value[:1]+`\`)
	}
	first, _ := utf8.DecodeRuneInString(value)
	return (unicode.IsLetter(first) || unicode.IsDigit(first)) && !strings.EqualFold(value, "null") &&
		!strings.Contains(value, ": ") && !strings.Contains(value, " #") && !strings.HasSuffix(value, ":")
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' || r > '~' && (r == utf8.RuneError || !unicode.IsGraphic(r))
	})
}

func unquote(value string) (string, bool) {
	if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : n-1], true
	}
	return value, false
}

// byLine takes each field from its key's line and the indented lines below it.
func byLine(lines []line) Matter {
	var matter Matter
	for i, l := range lines {
		field := matter.field(l.key)
		if field == nil || l.indent > 0 {
			continue
		}
		first, _ := unquote(l.value)
		if isBlockHeader(l.value) {
			first = ""
		}
		parts := []string{first}
		for _, more := range indented(lines[i+1:]) {
			parts = append(parts, more.text)
		}
		*field = Field{Text: oneLine(strings.Join(parts, " ")), Offset: l.offset}
	}
	return matter
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
