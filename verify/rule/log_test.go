package rule

import (
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
)

func TestPositionsInALargeFileEqualAPlainCount(t *testing.T) {
	data := []byte("\ufeff" + strings.Repeat("я😀x", 3000) + "\r\n" + strings.Repeat("строка\n", 2000))
	file := &File{Name: "f", Data: data}
	for offset := range string(data) {
		if offset%97 != 0 {
			continue
		}
		f := NewLog().Add(RepeatedKey, file.At(offset), "here")
		if line, column := jsondoc.Position(data, offset); f.Line != line || f.Column != column {
			t.Fatalf("offset %d is at %d:%d, want %d:%d", offset, f.Line, f.Column, line, column)
		}
	}
}

func TestALongLineIsCutAroundTheCaretAndStaysMasked(t *testing.T) {
	file := ParseJSON("f", []byte(`{"env": {"A": "`+strings.Repeat("s3cret", 1000)+`"}, "x": 7, "y": "`+strings.Repeat("y", 1000)+`"}`))
	f := NewLog().Add(RepeatedKey, file.Value(file.Root.Get("x")), "here")
	if shown := []rune(f.Excerpt); len(shown) != 240 || shown[f.Caret-1] != '7' || strings.Contains(f.Excerpt, "s3cret") {
		t.Errorf("got %q with the caret at %d", f.Excerpt, f.Caret)
	}
}

func TestRepeatsAreCappedWithoutHidingALoss(t *testing.T) {
	log := NewLog(Iva, Codex)
	for range MaxRepeats + 5 {
		log.For(Iva).Add(MCPServer, Path("f"), "lost")
	}
	part := log.Part()
	part.For(Iva).Add(MCPServer, Path("f"), "lost past the cap")
	if spared := part.Spared(); len(spared) != 1 || spared[0] != Codex {
		t.Errorf("spared %v", spared)
	}
	part.For(Codex).Add(MCPServer, Path("f"), "lost in another client")
	if len(log.Findings()) != MaxRepeats+1 || part.Loads() {
		t.Errorf("kept %d findings", len(log.Findings()))
	}
}

func TestExcerptsStopAtTheirLimit(t *testing.T) {
	file := ParseJSON("f", []byte("{}"))
	for n := 1; n <= MaxExcerpts+1; n++ {
		if f := NewLog().Add(RepeatedKey, file.At(1), "here"); (f.Excerpt == "{}") != (n <= MaxExcerpts) || f.Column != 2 {
			t.Fatalf("finding %d is %+v", n, f)
		}
	}
}

func TestNearest(t *testing.T) {
	for word, want := range map[string]string{"nmae": "name", "MCP_Servers": "mcpServers", "descripton": "description", "repo": "", "tags": ""} {
		if got := Nearest(word, []string{"name", "ref", "mcpServers", "description"}); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

func TestAFindingCanBeMadeFromARuleID(t *testing.T) {
	for id, severity := range map[string]Severity{"untracked-file": Warning, "name-collision": Warning, "source-missing": Error} {
		r, ok := Lookup(id)
		if !ok {
			t.Fatalf("no rule %s", id)
		}
		if f := r.Finding("so"); f.Rule != id || f.Severity != severity || f.Remedy == "" || f.Message != "so" {
			t.Errorf("got %+v", f)
		}
	}
}

func TestValuesStayMaskedPastASyntaxError(t *testing.T) {
	for text, want := range map[string]string{
		`{"env": {"A": "b" "PAT": "s3cret"}}`:    `{"env": {"A": "*" "PAT": "******"}}`,
		`{"env": {"PAT": s3cret}}`:               `{"env": {"PAT": ******}}`,
		`{"env": {"PAT": "s3\qret"}}`:            `{"env": {"PAT": "*******"}}`,
		`{"a": b, "headers": {"X": "s3cret"}}`:   `{"a": b, "headers": {"X": "******"}}`,
		`{"a": 1}, "env": {"X": "s3cret"}}`:      `{"a": 1}, "env": {"X": "******"}}`,
		`{"env": {"PIN": 1234}, "a": "b" "c": 1`: `{"env": {"PIN": ****}, "a": "b" "c": 1`,
	} {
		file := ParseJSON("f", []byte(text))
		if f := NewLog().Add(RepeatedKey, file.At(file.Faults[0].Start), "here"); f.Excerpt != want {
			t.Errorf("got %s, want %s", f.Excerpt, want)
		}
	}
}
