package rule

import (
	"regexp"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/internal/secret"
)

// MaxExcerpts is how many findings in one file get their source line. Masking one is the dearest part of a finding.
const MaxExcerpts = 2000

// File is a file that findings can point into. It is safe for concurrent use.
type File struct {
	Name string
	Data []byte
	// Document is set for a JSON file.
	*jsondoc.Document

	once   sync.Once
	marks  []mark
	hidden []jsondoc.Span
	// unread is where a broken file's variables and headers may start that the parser never reached; 0 if nowhere.
	unread   int
	excerpts atomic.Int64
}

// mark is a known position, so that finding another never scans a whole large file.
type mark struct{ offset, line, column int }

// ParseJSON returns data as a JSON file.
func ParseJSON(name string, data []byte) *File {
	return &File{Name: name, Data: data, Document: jsondoc.Parse(data)}
}

// Spot is where a finding points.
type Spot struct {
	name   string
	file   *File
	offset int
}

// Path points at a file or folder as a whole.
func Path(name string) Spot { return Spot{name: name} }

// At points at a byte of the file.
func (f *File) At(offset int) Spot { return Spot{f.Name, f, min(max(offset, 0), len(f.Data))} }

// Value points at a JSON value, or at the start of the file if there is none.
func (f *File) Value(v *jsondoc.Value) Spot {
	if v == nil {
		return f.At(0)
	}
	return f.At(v.Start)
}

// Key points at the key of an object's member.
func (f *File) Key(member *jsondoc.Value) Spot { return f.At(member.KeySpan.Start) }

// Line returns the spot's line, or 0 for a file as a whole.
func (s Spot) Line() int {
	var f Finding
	s.place(&f)
	return f.Line
}

func (s Spot) place(finding *Finding) {
	finding.File = s.name
	if s.file == nil {
		return
	}
	s.file.once.Do(s.file.index)
	marks := s.file.marks
	at := marks[sort.Search(len(marks), func(i int) bool { return marks[i].offset > s.offset })-1].advance(s.file.Data, s.offset)
	finding.Line, finding.Column = at.line, at.column
	if s.file.excerpts.Add(1) <= MaxExcerpts {
		finding.Excerpt, finding.Caret = s.file.excerpt(s.offset)
	}
}

func (m mark) advance(data []byte, offset int) mark {
	line, column := jsondoc.Position(data[m.offset:], offset-m.offset)
	if line == 1 {
		column += m.column - 1
	}
	return mark{offset, m.line + line - 1, column}
}

func (f *File) index() {
	const stride = 4 << 10
	f.marks = []mark{{0, 1, 1}}
	for offset := stride; offset < len(f.Data); offset += stride {
		f.marks = append(f.marks, f.marks[len(f.marks)-1].advance(f.Data, f.runeStart(offset)))
	}
	if f.Document != nil {
		f.hide(f.Root, false)
		f.findUnread()
	}
}

func (f *File) runeStart(offset int) int {
	for back := 1; back < utf8.UTFMax && offset > 0 && offset < len(f.Data) && !utf8.RuneStart(f.Data[offset]); back++ {
		offset--
	}
	return offset
}

// hide lists the values of variables and headers, any of which may be a secret.
func (f *File) hide(v *jsondoc.Value, inside bool) {
	if inside && v.Text() != "" {
		f.hidden = append(f.hidden, jsondoc.Span{Start: v.Start + 1, End: v.End - 1})
	} else if inside && v.Is(jsondoc.Number) {
		f.hidden = append(f.hidden, v.Span)
	}
	for _, child := range v.Children() {
		f.hide(child, inside || holdsSecrets(child))
	}
}

func holdsSecrets(v *jsondoc.Value) bool {
	return v.Key == "env" || strings.HasSuffix(v.Key, "headers")
}

var (
	secretsKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\benv\b|headers\b`) })
	keyOrWord  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[\w-]*"\s*:|[^\s"{}\[\],:]+`) })
)

// findUnread follows the values that were left open to where the parser stopped.
func (f *File) findUnread() {
	stopped, inside := 0, false
	for v := f.Root; v != nil && !v.Complete(); {
		stopped, inside = v.Start+1, inside || holdsSecrets(v)
		children := v.Children()
		if len(children) == 0 {
			break
		}
		v = children[len(children)-1]
		stopped = v.End
	}
	if inside {
		f.unread = stopped
	} else if !f.Root.Complete() {
		if key := secretsKey().FindIndex(f.Data[stopped:]); key != nil {
			f.unread = stopped + key[1]
		}
	}
}

// withoutValues leaves only the keys and the punctuation of text that did not parse.
func withoutValues(text string) string {
	return keyOrWord().ReplaceAllStringFunc(text, func(word string) string {
		if word[0] == '"' {
			return word
		}
		return secret.Stars(word)
	})
}

// excerpt returns the masked line around offset, and the column of offset in it.
func (f *File) excerpt(offset int) (string, int) {
	// Masking sees more of a long line than is shown, so that a cut does not part a secret from its name.
	const seen, shown = 400, 120
	from := f.runeStart(max(offset-seen, 0))
	line := jsondoc.Line(f.Data[from:f.runeStart(min(offset+seen, len(f.Data)))], offset-from)
	line = jsondoc.Span{Start: from + line.Start, End: from + line.End}
	if strings.Contains(string(f.Data[line.Start:line.End]), "\x00") {
		return "", 0 // not text, or not UTF-8: masking could not read it
	}
	text := []rune(secret.Mask(f.withoutHidden(line)))
	caret := min(utf8.RuneCount(f.Data[line.Start:max(offset, line.Start)]), len(text))
	if caret > shown {
		text, caret = append([]rune("…"), text[caret-shown+1:]...), shown
	}
	return Clip(string(text), 2*shown), caret + 1
}

func (f *File) withoutHidden(line jsondoc.Span) string {
	var text strings.Builder
	first := sort.Search(len(f.hidden), func(i int) bool { return f.hidden[i].End > line.Start })
	for _, span := range f.hidden[first:] {
		if span.Start >= line.End {
			break
		}
		start, end := max(span.Start, line.Start), min(span.End, line.End)
		text.Write(f.Data[line.Start:start])
		text.WriteString(secret.Stars(string(f.Data[start:end])))
		line.Start = end
	}
	unread := line.End
	if f.unread > 0 {
		unread = min(max(f.unread, line.Start), line.End)
	}
	text.Write(f.Data[line.Start:unread])
	text.WriteString(withoutValues(string(f.Data[unread:line.End])))
	return text.String()
}
