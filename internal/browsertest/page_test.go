package browsertest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/browsertest"
)

const flawed = `<!doctype html><title>t</title><img src="/missing.png"><input><a href="/next">next</a>
<button onclick="navigator.clipboard.writeText(document.querySelector('input').value).then(() => document.title = 'copied')">copy</button>
<script>window.ran = true; throw new Error("boom")</script>`

func TestThePageReportsWhatHappensInIt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, flawed) }))
	defer server.Close()
	page := browsertest.New(t)
	page.Open(server.URL)
	page.Click("input")
	page.Type("héllo")
	page.Click("button")
	page.WaitFor(`document.title == "copied"`)
	if got := page.Clipboard(); got != "héllo" {
		t.Errorf("clipboard = %q", got)
	}
	if !slices.Contains(page.Requests(), server.URL+"/missing.png") || !strings.Contains(strings.Join(page.Errors(), ""), "boom") {
		t.Errorf("requests %q, errors %q", page.Requests(), page.Errors())
	}
	if found := page.Violations(); !strings.Contains(strings.Join(found, ""), "image-alt") {
		t.Errorf("violations = %q", found)
	}
	page.DisableScripts()
	page.Prefer("dark")
	page.Resize(400, 700)
	page.Follow("a")
	state := `[location.pathname, typeof ran, innerWidth, matchMedia("(prefers-color-scheme: dark)").matches].join()`
	if got := browsertest.Eval[string](page, state); got != "/next,undefined,400,true" {
		t.Errorf("state = %s", got)
	}
}
