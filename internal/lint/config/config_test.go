package config

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/schema"
)

const example = `# why
clients: [iva, codex]
rules:
  source-unpinned: error
  symlink: off
entries:
  old: &quiet
    "*": off
    symlink: note
  2048: *quiet
`

func TestTheMostSpecificLevelWins(t *testing.T) {
	c, err := Parse(File, []byte(example))
	testenv.Must(t, err)
	for _, test := range []struct{ entry, rule, want string }{
		{"a", "source-unpinned", "error"}, {"a", "symlink", ""}, {"", "list-json", "warning"},
		{"old", "source-unpinned", ""}, {"old", "symlink", "note"}, {"2048", "list-json", ""},
	} {
		kept, ignored := c.Apply([]verify.Finding{{Entry: test.entry, Rule: test.rule, Severity: verify.Warning}})
		if got := append(kept, verify.Finding{})[0].Severity; string(got) != test.want || ignored != 1-len(kept) {
			t.Errorf("%v: got %q, %d ignored", test, got, ignored)
		}
	}
}

func TestHowTheFileWasSavedMakesNoDifference(t *testing.T) {
	want, err := Parse(File, []byte(example))
	testenv.Must(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(example)
	testenv.Must(t, err)
	for _, text := range []string{"\ufeff" + example, strings.ReplaceAll(example, "\n", "\r\n"), utf16, strings.Replace(example, "error", "ERROR", 1), "---\n" + example + "---\n"} {
		if got, err := Load(fstest.MapFS{File: {Data: []byte(text)}}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
	if got, err := Load(fstest.MapFS{".marketplace-index.yml": {Data: []byte(example)}}); err != nil || len(got.Clients) != 2 {
		t.Errorf("the .yml file gives %+v, %v", got, err)
	}
}

func TestSlipsAreRefusedWithTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"rule: {}":                            `1:1: unknown key "rule"; did you mean "rules"?`,
		"rules:\n  symlinks: off":             `2:3: unknown rule "symlinks"; the nearest is "symlink"`,
		"rules:\n  symlink: warn":             `2:12: unknown level "warn"; choose from error, warning, note, off`,
		"rules:\n  symlink:":                  `unknown level ""`,
		"rules: [symlink]":                    "1:8: expected lines",
		"entries:\n  a: off":                  "2:6: expected lines",
		"entries:\n  a:\n    List_JSON: off":  `3:5: unknown rule "List_JSON"; the nearest is "list-json"`,
		"rules: {}\nrules: {}":                `2:1: "rules" is given twice`,
		"clients: [codx]":                     `did you mean "codex"`,
		"rules: {}\n---\nentries: {}":         "a second document",
		"rules:\n\tsymlink: off":              "not tabs",
		"rules:\n  symlink:\u00a0off\n  a: b": "no-break space",
		strings.Repeat("#", MaxBytes) + "\n":  "too large",
		"entries: &a {b: *a}":                 `unknown rule "b"`,
	} {
		if _, err := Load(fstest.MapFS{File: {Data: []byte(text)}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestTheEditorsSchemaAgrees(t *testing.T) {
	data, err := schema.Files.ReadFile("lint-config.schema.json")
	testenv.Must(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	testenv.Must(t, err)
	compiler := jsonschema.NewCompiler()
	testenv.Must(t, compiler.AddResource("config.json", document))
	compiled := compiler.MustCompile("config.json")
	texts := []string{strings.Replace(example, "2048", "b", 1), "", "rules:", "clients: iva", "rule: {}", "rules: {symlink: warn}", "entries: {a: off}", "rules: {A_b: off}"}
	for _, r := range verify.Rules() {
		texts = append(texts, "rules: {"+r.ID+": off}")
	}
	for _, text := range texts {
		var value any
		testenv.Must(t, yaml.Unmarshal([]byte(text), &value))
		if _, err := Parse(File, []byte(text)); (err == nil) != (compiled.Validate(value) == nil) {
			t.Errorf("%q: the linter says %v, the schema %v", text, err, compiled.Validate(value))
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(example))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := Parse(File, data); (c == nil) == (err == nil) || err != nil && !strings.HasPrefix(err.Error(), File+":") {
			t.Errorf("got %v, %v", c, err)
		}
	})
}
