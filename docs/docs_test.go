// Package docs_test holds the manual to its word: its commands run and its links lead somewhere.
package docs_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	samples "github.com/marketplace-index/marketplace-index/sample-marketplaces"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	link       = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
)

func eachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	pages, err := filepath.Glob("*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal(pages, err)
	}
	for _, page := range append(pages, "../README.md", "../sample-marketplaces/README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(page, func(t *testing.T) { check(t, page, string(text)) })
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, page, text string) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Error(err)
			}
		}
	})
}

// reader is someone with the repositories and folders that the manual imagines.
type reader struct {
	*clitest.Shell
	t *testing.T
	// places turns the manual's made-up addresses into real ones.
	places *strings.Replacer
}

func newReader(t *testing.T) *reader {
	shell := clitest.New(t)
	defaultList := shell.Host.Repo("github.com/" + datadir.DefaultMarketplace)
	defaultList.Commit(gittest.List("iva-plugins", gittest.Local("trace", "./trace")).With(gittest.Plugin("trace").Under("trace")))
	defaultList.Tag("v1.2")
	shell.Host.Repo("github.com/you/your-plugins").Commit(gittest.Marketplace("your-plugins", "yours"))
	shell.Host.Repo("github.com/you/my-plugin").Commit(gittest.Plugin("my-plugin"))
	shell.Dir = gittest.LegacyPlugin("here").With(
		gittest.Plugin("my-plugin").With(gittest.StdioServer("echo", "cat")).Under("my-plugin"),
		gittest.Marketplace("my-list", "mine").Under("my-list"), gittest.Files{"lists.txt": datadir.DefaultMarketplace},
	).Write(t)
	if _, err := samples.Unpack(filepath.Join(shell.Dir, "sample-marketplaces")); err != nil {
		t.Fatal(err)
	}
	site := filepath.Join(shell.Dir, "site")
	web := httptest.NewServer(http.StripPrefix("/plugins", http.FileServer(http.Dir(site))))
	t.Cleanup(web.Close)
	return &reader{shell, t, strings.NewReplacer("https://acme.example", web.URL, "/media/stick/site", site)}
}

func (r *reader) follow(line string) {
	command, comment, _ := strings.Cut(r.places.Replace(line), " #")
	words := strings.Fields(command)
	program, args := words[0], words[1:]
	switch {
	case args[0] == "serve":
		server := r.Start(program, append(args, "--listen", "127.0.0.1:0")...)
		server.WaitFor("all lists refreshed")
		server.Stop().OK()
	case strings.HasPrefix(command, "iva plugin run"):
		r.Start(program, args...).WaitFor(`http://127\.0\.0\.1`)
	case strings.Contains(command, "--agent-dir"):
		// A build takes a real eve project, which the tests of iva have.
		r.Run(program, args...).Exits(1).Says("not an eve project")
	case strings.Contains(comment, "exits 1"):
		r.Run(program, args...).Exits(1)
	default:
		r.succeed(program, args)
	}
}

// succeed allows for a block that shows several ways to install one plugin.
func (r *reader) succeed(program string, args []string) {
	result := r.Run(program, args...)
	if result.Code == 1 && strings.Contains(result.Stderr, "already installed") {
		r.Setenv("IVA_DATA_DIR", r.t.TempDir())
		r.Iva("plugin", "list", "--available").OK()
		result = r.Run(program, args...)
	}
	result.OK()
}

func TestCommandsRun(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		var commands []string
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			for line := range strings.Lines(strings.ReplaceAll(block[1], "go run ./cmd/", "")) {
				if strings.HasPrefix(line, clitest.Iva+" ") || strings.HasPrefix(line, clitest.Index+" ") {
					commands = append(commands, line)
				}
			}
		}
		if len(commands) == 0 {
			return
		}
		t.Parallel()
		reader := newReader(t)
		for _, command := range commands {
			reader.follow(command)
		}
	})
}
