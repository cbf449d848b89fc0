package indexer_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/verify"
)

func tarball(t *testing.T, files gittest.Files) []byte {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	if err := archive.AddFS(files.Under("package").FS()); err != nil {
		t.Fatal(err)
	}
	archive.Close()
	compressor.Close()
	return packed.Bytes()
}

func TestNPMEntriesAreVerifiedFromTheirTarballs(t *testing.T) {
	r := newRig(t)
	release := func(version, packageName string) []byte {
		return tarball(t, gittest.Plugin("a").With(gittest.Manifest("a", version), gittest.Files{"package.json": `{"name": "` + packageName + `"}`}))
	}
	tarballs := map[string][]byte{
		"1.0.0": release("1.0.0", "@o/a"), "1.2.0": release("1.2.0", "@o/a"), "2.0.0": release("2.0.0", "@o/a"),
		"3.0.0": release("3.0.0", "other"), "4.0.0": release("4.0.0", "@o/a"),
	}
	var downloads atomic.Int32
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if version, ok := strings.CutPrefix(request.URL.Path, "/tarball/"); ok {
			downloads.Add(1)
			_, _ = w.Write(tarballs[strings.Replace(version, "4.0.0", "1.0.0", 1)])
			return
		}
		if request.URL.Path != "/@o/a" {
			http.NotFound(w, request)
			return
		}
		var versions []string
		for version, data := range tarballs {
			sum := sha512.Sum512(data)
			versions = append(versions, fmt.Sprintf(`%q: {"version": %[1]q, "dist": {"tarball": "http://%s/tarball/%[1]s", "integrity": "sha512-%[3]s"}}`,
				version, request.Host, base64.StdEncoding.EncodeToString(sum[:])))
		}
		fmt.Fprintf(w, `{"dist-tags": {"latest": "2.0.0"}, "versions": {%s}}`, strings.Join(versions, ","))
	}))
	defer registry.Close()
	t.Setenv("npm_config_registry", registry.URL)

	list := r.Repo("github.com/o/list")
	for fields, want := range map[string]string{
		`"@o/a"`: "2.0.0 yes", `"@o/a", "version": "^1"`: "1.2.0 yes", `"@o/a", "version": ">=1"`: "2.0.0 yes",
		`"@o/a", "version": "9"`: " no", `"absent"`: " no", `"@o/a", "version": "3.0.0"`: " no", `"@o/a", "version": "4.0.0"`: " unknown",
	} {
		list.Commit(gittest.Files{gittest.ListPath: `{"name": "acme", "plugins": [{"name": "a", "source": {"source": "npm", "package": ` + fields + `}}]}`})
		_, snapshot := r.crawl("o/list")
		entry := snapshot.Entries[0]
		if got := fmt.Sprint(entry.Version, " ", entry.Clients[verify.Codex]); got != want || entry.Clients[verify.Iva] != verify.No {
			t.Errorf("%s: got %q, want %q: %+v", fields, got, want, entry)
		}
		before := downloads.Load()
		if r.crawl("o/list"); strings.HasSuffix(want, "yes") && downloads.Load() != before {
			t.Errorf("%s: an unchanged version was downloaded again", fields)
		}
	}
}
