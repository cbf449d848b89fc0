package samples_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/browsertest"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	samples "github.com/marketplace-index/marketplace-index/sample-marketplaces"
	"github.com/marketplace-index/marketplace-index/verify"
)

// standInHost answers hello with ready, as OpenChamber does, and keeps what it hears.
const standInHost = `<!doctype html><title>host</title><link rel="icon" href="data:,">
<script>
  const heard = [];
  addEventListener("message", ({ source, origin, data }) => {
    if (data.channel !== "openchamber.sdk" || data.v !== 1) return;
    heard.push([origin, data.type, data.payload?.message ?? ""].join(" ").trim());
    const payload = { theme: { mode: "dark", tokens: {} }, locale: "en", directory: "/projects/demo", session: null, surface: "panel", settings: {}, item: null };
    if (data.type === "hello") source.postMessage({ channel: data.channel, v: 1, type: "ready", payload }, "*");
  });
</script>
<button>before the frame</button>
<iframe sandbox="allow-scripts" src="/guest/panel/index.html"></iframe>`

// openInFrame serves an extension under a policy like the host's, and without CORS headers.
func openInFrame(t *testing.T, files fs.FS) *browsertest.Page {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, isGuest := strings.CutPrefix(r.URL.Path, "/guest/")
		if !isGuest {
			fmt.Fprint(w, standInHost)
			return
		}
		data, _ := fs.ReadFile(files, name)
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'")
		w.Header().Set("Content-Type", map[bool]string{true: "text/javascript", false: "text/html"}[strings.HasSuffix(name, ".js")])
		_, _ = w.Write(data)
	}))
	t.Cleanup(server.Close)
	page := browsertest.New(t)
	page.Open(server.URL)
	return page
}

// sampleWith returns the sample extension with each file rewritten.
func sampleWith(t *testing.T, rewrite *strings.Replacer) fstest.MapFS {
	sample, err := samples.Extension()
	testenv.Must(t, err)
	files := fstest.MapFS{}
	for _, name := range []string{"package.json", "panel/index.html", "panel/main.js"} {
		data, err := fs.ReadFile(sample, name)
		testenv.Must(t, err)
		files[name] = &fstest.MapFile{Data: []byte(rewrite.Replace(string(data)))}
	}
	return files
}

func TestTheExtensionGreetsItsHostFromASandboxedFrame(t *testing.T) {
	clitest.New(t).Index("lint", onDisk(t, "extensions")).OK().Says("hello-panel", "0 warnings")
	page := openInFrame(t, sampleWith(t, strings.NewReplacer()))
	page.WaitFor("heard.length > 0")
	// The button is enabled only by ready, and its toast repeats what ready said.
	for try := 0; try < 100 && browsertest.Eval[int](page, "heard.length") < 2; try++ {
		browsertest.Eval[bool](page, `new Promise(done => setTimeout(() => { document.querySelector("button").focus(); done(true) }, 50))`)
		page.Type("\t\r")
	}
	want := []string{"null hello", "null toast Hello from /projects/demo"}
	if heard := slices.Compact(browsertest.Eval[[]string](page, "heard")); !slices.Equal(heard, want) {
		t.Errorf("the host heard %q, want %q; console: %q", heard, want, page.Errors())
	}
}

func TestTheSameScriptAsAModuleFailsAndTheLinterSaysSo(t *testing.T) {
	for name, rewrite := range map[string]*strings.Replacer{
		"loaded as a module": strings.NewReplacer("<script src", `<script type="module" src`),
		"built as a module":  strings.NewReplacer("})();", "})();\nexport {};"),
	} {
		t.Run(name, func(t *testing.T) {
			files := sampleWith(t, rewrite)
			result, err := verify.CheckExtension(files)
			testenv.Must(t, err)
			if f := result.Findings; len(f) != 1 || f[0].Rule != "extension-module" || f[0].Severity != verify.Error {
				t.Errorf("the linter says %+v", f)
			}
			// The load event follows every script, so silence until then is not mere slowness.
			html := files["panel/index.html"]
			html.Data = append(html.Data, `<script>onload = () => parent.postMessage({channel: "openchamber.sdk", v: 1, type: "loaded"}, "*")</script>`...)
			page := openInFrame(t, files)
			page.WaitFor(`heard.includes("null loaded")`)
			if heard := browsertest.Eval[[]string](page, "heard"); len(heard) > 1 {
				t.Errorf("the module ran: the host heard %q", heard)
			}
		})
	}
}
