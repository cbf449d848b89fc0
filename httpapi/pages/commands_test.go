package pages

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

func listAt(from, name string) *cache.Marketplace {
	return &cache.Marketplace{Source: from, Name: name, Handle: "0123456789abcdef0123", Commit: "c0ffee"}
}

func TestInstallCommands(t *testing.T) {
	legacy := ct.Plugin("a", func(e *cache.Entry) {
		e.Clients[verify.Iva], e.Findings = verify.No, []verify.Finding{rule.ManifestNotPortable.Finding("no plugin.json")}
	})
	plain, acme := ct.Plugin("a"), listAt("acme/plugins", "acme")
	for _, test := range []struct {
		client verify.Client
		list   *cache.Marketplace
		entry  cache.Entry
		want   string
	}{
		{verify.Iva, acme, plain, "iva plugin marketplace add acme/plugins && iva plugin add a@acme"},
		{verify.Iva, acme, legacy, "iva plugin marketplace add acme/plugins && iva plugin add --convert a@acme"},
		{verify.Iva, acme, ct.Plugin("a", ct.RefusedBy("broken", verify.Iva)), ""},
		{verify.Iva, listAt("acme/plugins", "other/source"), plain, "iva plugin marketplace add acme/plugins && iva plugin add a@0123456789abcdef0123"},
		{verify.Iva, listAt("", "acme"), plain, "iva plugin add a@acme"},
		{verify.OpenChamber, acme, ct.Plugin("a", func(e *cache.Entry) { e.Clients[verify.OpenChamber] = verify.Yes }),
			"iva plugin marketplace add acme/plugins && iva extension add a@acme"},
		{verify.Codex, acme, legacy, "codex plugin marketplace add acme/plugins && codex plugin add a@acme"},
		{verify.Codex, acme, ct.Plugin("-c"), "codex plugin marketplace add acme/plugins && codex plugin add -- -c@acme"},
		{verify.Codex, listAt("/my lists/a", "acme"), plain, "codex plugin marketplace add '/my lists/a' && codex plugin add a@acme"},
		{verify.Codex, listAt("https://git.example/r.git@v1", "acme"), plain, "codex plugin marketplace add https://git.example/r.git --ref v1 && codex plugin add a@acme"},
		{verify.Codex, listAt("acme/plugins/sub@v1", "acme"), plain, "git clone https://github.com/acme/plugins.git list-01234567 && git -C list-01234567 checkout v1 && " +
			"codex plugin marketplace add ./list-01234567/sub && codex plugin add a@acme"},
	} {
		if got := strings.ReplaceAll(installCommand(test.client, test.list, &test.entry).Text, "\n", " "); got != test.want {
			t.Errorf("\n got %s\nwant %s", got, test.want)
		}
	}
}

func TestAShellReadsNamesAsWords(t *testing.T) {
	const name, from = "a'; echo $(echo b) `echo c` *", "/lists/$HOME & \"x\""
	entry := ct.Plugin(name)
	script := `iva() { printf '[%s]' "$@"; }; ` + installCommand(verify.Iva, listAt(from, "acme"), &entry).Text
	got, err := exec.Command("sh", "-c", script).Output()
	if want := "[plugin][marketplace][add][" + from + "][plugin][add][" + name + "@acme]"; err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestEveryKindOfCollisionIsExplained(t *testing.T) {
	for _, kind := range indexer.CollisionKinds() {
		if text := collisionTexts[kind]; text.Title == "" || text.Meaning == "" {
			t.Errorf("%s has no text", kind)
		}
	}
}

func TestSourceLinks(t *testing.T) {
	for repository, want := range map[string]string{
		"https://github.com/acme/tool.git":   "https://github.com/acme/tool/tree/c0ffee/my%20dir%3F",
		"git@gitlab.com:acme/group/tool.git": "https://gitlab.com/acme/group/tool/-/tree/c0ffee/my%20dir%3F",
		"http://git.example:8080/tool.git":   "http://git.example:8080/tool",
		"https://me:secret@git.example/tool": "https://git.example/tool",
		"ssh://git@git.example/tool":         "",
		"javascript:alert(1)":                "",
		"data:text/html,x":                   "",
		"file:///srv/tool":                   "",
		"":                                   "",
	} {
		entry := ct.Plugin("a", func(e *cache.Entry) {
			e.Target, e.Commit, e.Dir = verify.Target{Kind: verify.TargetGit, URL: repository}, "c0ffee", "my dir?"
		})
		if got := entryOrigin(listAt("acme/plugins", "acme"), &entry).Href; got != want {
			t.Errorf("%s: got %q, want %q", repository, got, want)
		}
	}
}
