package verify_test

import (
	"errors"
	"io/fs"
	"maps"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/repository"
)

// files maps paths to contents. A content may hold one caret, which marks where a
// finding is expected and is not part of the file, and may start with a mode's prefix.
type files map[string]string

const (
	caret      = "‸"
	link       = "\x01link:"
	executable = "\x01exec:"
	submodule  = "\x01submodule:"
	bom        = "\ufeff"

	listFile   = verify.ListFile
	claudeList = verify.ClaudeListFile
	schemaKey  = `"$schema": "` + plugin.PortableSchema + `"`
	mcpSchema  = `"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"`
	goodEntry  = `{"name": "a", "source": "./a"}`
	goodSkill  = "---\nname: s\ndescription: Does it.\n---\n"
	goodHooks  = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}`
	pin        = `"sha": "0123456789abcdef0123456789abcdef01234567"`
	token      = "ghp_" + "a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8"
)

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) fs() fstest.MapFS {
	tree := fstest.MapFS{}
	modes := map[string]fs.FileMode{link: fs.ModeSymlink, executable: 0o755, submodule: fs.ModeIrregular}
	for name, content := range f {
		file := &fstest.MapFile{Mode: 0o644}
		for prefix, mode := range modes {
			if rest, ok := strings.CutPrefix(content, prefix); ok {
				content, file.Mode = rest, mode
			}
		}
		file.Data = []byte(strings.ReplaceAll(content, caret, ""))
		tree[name] = file
	}
	return tree
}

// caretPosition counts lines and characters without the code under test.
func (f files) caretPosition() (name string, line, column int) {
	for name, content := range f {
		if before, _, ok := strings.Cut(strings.TrimPrefix(content, bom), caret); ok {
			lines := strings.Split(before, "\n")
			return name, len(lines), utf8.RuneCountInString(lines[len(lines)-1]) + 1
		}
	}
	return "", 0, 0
}

func listOf(entries ...string) files {
	return files{listFile: "{\n  \"name\": \"acme\",\n  \"plugins\": [\n    " + strings.Join(entries, ",\n    ") + "\n  ]\n}\n"}
}

func object(members ...string) string {
	return "{\n  " + strings.TrimSuffix(strings.Join(members, ",\n  "), ",\n  ") + "\n}\n"
}

// portable is a list whose one entry is an Agent Plugins plugin with further manifest keys.
func portable(keys string) files {
	return listOf(goodEntry).with(files{"a/plugin.json": object(schemaKey, `"name": "a"`, keys)})
}

// legacy is a list whose one entry is a Codex plugin with further manifest keys.
func legacy(keys string) files {
	return listOf(goodEntry).with(files{"a/.codex-plugin/plugin.json": object(`"name": "a"`, keys)})
}

func entry(text string) files { return portable("").with(listOf(text)) }

func from(source string) files { return entry(`{"name": "a", "source": ` + source + `}`) }

func server(definition string) files {
	return portable("").with(files{"a/mcp.json": object(mcpSchema, `"mcpServers": {`+definition+`}`)})
}

func service(definition string) files {
	return portable(`"extensions": {"sh.iva": {}}`).with(files{"a/sh.iva/services/web/service.json": definition})
}

type outcome struct {
	list     *verify.List
	results  []verify.Result
	findings []verify.Finding
}

// lint does what the crawler and the linter do. Every remote target meets the problem, or else is the tree itself.
func lint(t testing.TB, tree fs.FS, remote *verify.Problem) outcome {
	t.Helper()
	list, err := verify.ReadList(tree, verify.Origin{})
	testenv.Must(t, err)
	found := make([]verify.Found, len(list.Entries))
	var requests []verify.Request
	var waiting []*verify.Found
	for i, e := range list.Entries {
		if e.Target.Kind == verify.TargetNone {
			continue
		}
		if found[i].Problem = remote; remote != nil && e.Target.Kind != verify.TargetLocal {
			continue
		}
		found[i] = verify.Found{}
		if found[i].Place, err = verify.Locate(tree, e); !errors.As(err, &found[i].Problem) {
			testenv.Must(t, err)
			requests, waiting = append(requests, verify.Request{Dir: found[i].Place.Dir, Entry: e}), append(waiting, &found[i])
		}
	}
	plugins, err := verify.Inspect(tree, requests)
	testenv.Must(t, err)
	for i, p := range plugins {
		waiting[i].Plugin = p
	}
	out := outcome{list: list}
	for i, e := range list.Entries {
		out.results = append(out.results, list.Judge(e, found[i]))
	}
	wide, err := repository.Check(tree, list)
	testenv.Must(t, err)
	out.findings = append(list.Report(out.results), wide...)
	return out
}

// verdicts returns those of the last entry, Iva's first, as in "no yes".
func (o outcome) verdicts() string {
	if len(o.results) == 0 {
		return ""
	}
	last := o.results[len(o.results)-1].Clients
	return string(last[verify.Iva] + " " + last[verify.Codex])
}

// loud returns the findings that are more than notes.
func (o outcome) loud() []verify.Finding {
	var loud []verify.Finding
	for _, f := range o.findings {
		if f.Severity != verify.Note {
			loud = append(loud, f)
		}
	}
	return loud
}
