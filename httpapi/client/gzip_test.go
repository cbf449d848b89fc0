package client_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func TestALargeShardTravelsCompressed(t *testing.T) {
	list := ct.Generate(1, 60)
	origin := ct.Open(t, list)
	files := http.FileServer(http.Dir(export(t, origin)))
	packedBy := func(answer http.HandlerFunc) *site {
		return host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, protocol.GzipSuffix) {
				answer(w, r)
			} else {
				files.ServeHTTP(w, r)
			}
		}))
	}
	for name, server := range map[string]*site{
		"as it is": packedBy(files.ServeHTTP),
		"as an encoding": packedBy(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			files.ServeHTTP(w, r)
		}),
	} {
		db := ct.Open(t)
		syncKeys(t, connect(t, server.URL), db, keysOf(list))
		testenv.Equal(t, name, rows(t, db, cache.Query{}), rows(t, origin, cache.Query{}))
		testenv.Equal(t, name, slices.IndexFunc(server.paths, func(path string) bool { return strings.HasSuffix(path, ".json.gz") }), 1)
	}

	var inflating bytes.Buffer
	packer := gzip.NewWriter(&inflating)
	_, err := packer.Write(make([]byte, 8<<20))
	testenv.Must(t, err)
	testenv.Must(t, packer.Close())
	for _, body := range [][]byte{inflating.Bytes(), inflating.Bytes()[:20], []byte("<html>")} {
		server := packedBy(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
		if _, err := connect(t, server.URL).Sync(t.Context(), ct.Open(t), keysOf(list)); err == nil || !strings.Contains(err.Error(), "does not match its hash") {
			t.Errorf("%d bytes: got %v", len(body), err)
		}
	}
}
