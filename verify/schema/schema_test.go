package schema

import (
	"io/fs"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func TestEveryFileCompiles(t *testing.T) {
	names, err := fs.Glob(Files, "*")
	if err != nil || len(names) == 0 {
		t.Fatal(names, err)
	}
	for _, name := range names {
		if compile(base+name).Title == "" {
			t.Errorf("%s has no title", name)
		}
	}
}

// lookahead runs the one pattern of the official schemas that Go's syntax lacks.
type lookahead struct{ *regexp.Regexp }

func (l lookahead) MatchString(text string) bool {
	return l.Regexp.MatchString(text) && !strings.Contains(text, "--") && !strings.Contains(text, "..")
}

func official(t *testing.T, name string) *jsonschema.Schema {
	t.Helper()
	c := jsonschema.NewCompiler()
	c.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		if rest, ok := strings.CutPrefix(pattern, `^(?!.*(?:--|\.\.))`); ok {
			return lookahead{regexp.MustCompile("^" + rest)}, nil
		}
		return regexp.Compile(pattern)
	})
	s, err := c.Compile(testenv.Shared(t, "formats/schemas/"+name))
	testenv.Must(t, err)
	return s
}

// randomObject gives each key its first choice most of the time, so that many objects are valid or nearly so.
func randomObject(random *rand.Rand, choices [][]string) string {
	var members []string
	for _, choice := range choices {
		key, value := choice[0], choice[1]
		if random.IntN(6) == 0 {
			others := append([]string{"", "null", "1", "[]", "{}", `""`, `"x"`, "[1]"}, choice[1:]...)
			value = others[len(others)-1-random.IntN(random.IntN(len(others))+1)]
		}
		if value != "" {
			members = append(members, `"`+key+`":`+value)
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestOursAgreeWithTheOfficialSchemas(t *testing.T) {
	const prefix = `"https://agent-plugins.org/schemas/`
	random := rand.New(rand.NewPCG(3, 4))
	generators := map[string]func() string{
		"plugin.schema.json": func() string {
			return randomObject(random, [][]string{
				{"$schema", prefix + `1.0.0/plugin.schema.json"`, prefix + `1.1.0/plugin.schema.json"`},
				{"name", `"a"`, `"a.b-c"`, `"a--b"`, `"a..b"`, `"a.-b"`, `"-a"`, `"a."`, `"A"`, `"a_b"`, `"` + strings.Repeat("a", 64) + `"`, `"` + strings.Repeat("a", 65) + `"`},
				{"version", ""}, {"description", ""}, {"homepage", ""}, {"repository", ""}, {"license", ""}, {"keywords", `["a"]`}, {"other", ""},
				{"author", `{"name":"a","email":"b","url":"c"}`, `{"name":1}`, `{"other":"a"}`}, {"extensions", `{"a":{}}`, `{"a":1}`},
			})
		},
		"mcp.schema.json": func() string {
			server := randomObject(random, [][]string{
				{"type", `"stdio"`, `"http"`, `"sse"`}, {"command", `"x"`}, {"args", `["a"]`}, {"url", ""},
				{"env", `{"A":"b"}`, `{"A":1}`, `{"PLUGIN_ROOT":"a"}`, `{"PLUGIN_DATA":"a"}`, `{"PLUGIN_ROOTS":"a"}`},
				{"cwd", `"./"`, `"."`, `"${PLUGIN_ROOT}"`, `"${PLUGIN_DATA}/a"`, `"${PLUGIN_DATA}a"`},
			})
			if random.IntN(2) == 0 {
				server = randomObject(random, [][]string{{"type", `"streamable-http"`, `"sse"`, `"stdio"`}, {"url", `"u"`}, {"headers", `{"A":"b"}`, `{"A":1}`}, {"env", ""}})
			}
			return randomObject(random, [][]string{{"$schema", prefix + `1.0.0/mcp.schema.json"`}, {"mcpServers", `{"s":` + server + `}`, `{"s":1}`}, {"other", ""}})
		},
	}
	for _, name := range []string{"plugin.schema.json", "mcp.schema.json"} {
		theirs, ours, valid := official(t, name), lazy(name), 0
		for range 3000 {
			text := generators[name]()
			root := jsondoc.Parse([]byte(text)).Root
			want := theirs.Validate(root.Plain()) == nil
			if got := len(ours.Check(root)) == 0; got != want {
				t.Fatalf("%s: ours says valid: %t, for %s", name, got, text)
			}
			if want {
				valid++
			}
		}
		if valid < 300 || valid > 2700 {
			t.Errorf("%s: %d of 3000 were valid, which tests only one side", name, valid)
		}
	}
}

func TestTheListSchemaGuidesAnEditor(t *testing.T) {
	for source, valid := range map[string]bool{
		`"./a"`: true, `"./"`: true, `{"source": "local", "path": "./.hidden/a"}`: true, `{"source": "npm", "package": "@a/b"}`: true,
		`{"source": "git-subdir", "url": "https://git.test/x", "path": "a", "ref": "main"}`: true,
		`"a"`: false, `"./../a"`: false, `{"source": "github", "repo": "a/b"}`: false, `{"source": "git-subdir", "url": "https://git.test/x"}`: false,
		`{"source": "url", "url": "https://git.test/x", "sha": "abc"}`: false, `{"source": "url", "url": "https://git.test/x", "path": "./"}`: false,
	} {
		root := jsondoc.Parse([]byte(`{"name": "acme", "plugins": [{"name": "a", "source": ` + source + `}]}`)).Root
		if violations := lazy("marketplace.schema.json").Check(root); (len(violations) == 0) != valid {
			t.Errorf("%s: got %+v", source, violations)
		}
	}
}
