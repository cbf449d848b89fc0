package frontmatter

import (
	"strings"
	"testing"
)

// The descriptions that Codex 0.177.4 loads from these blocks; "" where it drops the skill.
var blocks = map[string]string{
	"description: plain":                        "plain",
	"description: 5":                            "5",
	"description: \"a: b\"\nx: 1\nx: 2":         "a: b",
	"description: Use when: asked # why":        "Use when: asked",
	"description: `a` b":                        "`a` b",
	"description: [a] b":                        "[a] b",
	"description: >-\n  a\n  b\nmetadata:":      "a b",
	"description: |\n  a: b\nx: c: d":           "a: b",
	"x: &a b\ndescription: *a":                  "b",
	"description: d\nmetadata:\n  x: a: b":      "d",
	"description: d\ntools:\n  - a\n  - 'b: c'": "d",
	"description: [a, b]":                       "",
	"description: null":                         "",
	"description: a\ndescription: b":            "",
	"description: \"a\" b":                      "",
	"description: 'it's'":                       "",
	"description: use when:":                    "",
	"description: a\n  b: c":                    "",
	"description: a\nb c":                       "",
	"description: a\nm:\n\tx: 1":                "",
	"description: a\nmetadata: x":               "",
	"description: a\nmetadata:\n  - x":          "",
	"description: a\x01":                        "",
	"description: d\nname: [a]":                 "",
	"just text":                                 "",
}

func TestParseLoadsWhatCodexLoads(t *testing.T) {
	for block, want := range blocks {
		for _, end := range []string{"\n", "\r\n"} {
			matter := Parse([]byte(strings.ReplaceAll("--- \n"+block+"\n---\nbody", "\n", end)))
			got := matter.Description.Text
			if matter.Fault != nil {
				got = ""
			}
			if got != want {
				t.Errorf("%q: got %q and %+v, want %q", block, got, matter.Fault, want)
			}
		}
	}
}

func TestFences(t *testing.T) {
	for text, want := range map[string]string{
		"":                      "does not start",
		"\n---\nname: a\n---\n": "does not start",
		"---\rname: a\r---\r":   "carriage return",
		"\xff\xfe-\x00":         "UTF-16",
		"---\nname: a\n":        "no closing",
		"---\n" + strings.Repeat("a: b\n", MaxBytes) + "---\n": "longer than 64 KiB",
	} {
		head, err := Head(strings.NewReader(text))
		if fault := Parse(head).Fault; err != nil || fault == nil || !strings.Contains(fault.Message, want) {
			t.Errorf("%.20q: got %+v, %v", text, fault, err)
		}
	}
}

func TestHeadStopsSoonAfterTheFrontmatter(t *testing.T) {
	for _, size := range []int{1, 2026, 2027, 2028, 2029, 2030, 20_000} {
		description := strings.Repeat("x", size)
		head, err := Head(strings.NewReader("---\ndescription: " + description + "\n---x: y\nname: n\n---\n" + strings.Repeat("body\n", 100_000)))
		if got := Parse(head); err != nil || got.Name.Text != "n" || got.Description.Text != description || len(head) > 4*size+2048 {
			t.Errorf("%d: read %d bytes and got %+v, %v", size, len(head), got.Fault, err)
		}
	}
}

func TestAliasesAreNotExpanded(t *testing.T) {
	text := "---\na: &a [x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c <= 'z'; c++ {
		text += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 9) + "x]\n"
	}
	if got := Parse([]byte(text + "description: d\n---\n")); got.Fault != nil || got.Description.Text != "d" {
		t.Errorf("got %+v", got)
	}
}

func FuzzPlainReadingEqualsYAML(f *testing.F) {
	for block := range blocks {
		f.Add(block)
	}
	f.Fuzz(func(t *testing.T, block string) {
		Parse([]byte("---\n" + block + "\n---\n"))
		if lines := split(block+"\n", 0); isPlain(lines) {
			if want, fault := byYAML(lines); fault != nil || byLine(lines) != want {
				t.Errorf("line by line %+v, as YAML %+v with %+v", byLine(lines), want, fault)
			}
		}
	})
}
