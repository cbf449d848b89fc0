package client_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/httpapi/client"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const key = "github.com/acme/plugins"

func genuine() string {
	s := ct.List("acme/plugins", "acme", ct.Plugin("a"))
	return string(s.Encode())
}

// forge writes an index that serves shard as the list with our key.
func forge(t testing.TB, shard string, edit func(*protocol.List)) string {
	folder := t.TempDir()
	list := protocol.List{Key: key, CheckedAt: ct.CheckedAt(), Shard: protocol.ShardOf([]byte(shard))}
	testenv.Must(t, writeFile(folder, protocol.ShardPath(list.Shard.Hash), []byte(shard)))
	if edit != nil {
		edit(&list)
	}
	root, err := json.Marshal(protocol.Root{Version: 1, Lists: []protocol.List{list}})
	testenv.Must(t, err)
	testenv.Must(t, writeFile(folder, protocol.RootPath, root))
	return folder
}

func refused(t *testing.T, c *client.Client, want string) {
	t.Helper()
	db := ct.Open(t)
	if _, err := c.Sync(t.Context(), db, []string{key}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
	lists, err := db.Marketplaces(t.Context(), cache.Scope{})
	testenv.Must(t, err)
	testenv.Equal(t, "lists stored", len(lists), 0)
}

func TestBadShards(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`"key":"` + key, `"key":"github.com/other/list`, "another list"},
		{`"source":"acme/plugins"`, `"source":"evil/plugins"`, "another list"},
		{`"iva":"yes"`, `"iva":"surely"`, "malformed entry"},
		{`"commit":"`, `"commit":"--upload-pack=`, "malformed commit"},
		{`"entries":[`, `"entries":[` + strings.Repeat("{},", 300_000), "objects"},
		{`{`, `<html>`, "not what an index serves"},
	} {
		refused(t, connect(t, forge(t, strings.Replace(genuine(), c.from, c.to, 1), nil)), c.want)
	}
	refused(t, connect(t, forge(t, genuine(), func(l *protocol.List) { l.Shard.Size-- })), "larger than")
	refused(t, connect(t, forge(t, genuine(), func(l *protocol.List) { l.Shard.Hash = strings.Repeat("0", 64) })), "not found")

	folder := forge(t, genuine(), nil)
	path := protocol.ShardPath(protocol.ShardOf([]byte(genuine())).Hash)
	testenv.Must(t, writeFile(folder, path, []byte(strings.Replace(genuine(), "yes", "no ", 1))))
	refused(t, connect(t, folder), "does not match its hash")

	outside := filepath.Join(forge(t, genuine(), nil), path)
	testenv.Must(t, os.Remove(filepath.Join(folder, path)))
	testenv.Must(t, os.Symlink(outside, filepath.Join(folder, path)))
	refused(t, connect(t, folder), "escapes")
}

func TestUnusableListsAreLeftToTheCrawler(t *testing.T) {
	for _, edit := range []func(*protocol.List){
		func(l *protocol.List) { l.Shard.Hash = "../../../secret" },
		func(l *protocol.List) { l.Shard.Size = client.MaxShard + 1 },
		func(l *protocol.List) { l.CheckedAt = time.Time{} },
	} {
		testenv.Equal(t, "served", syncKeys(t, connect(t, forge(t, genuine(), edit)), ct.Open(t), []string{key}), nil)
	}
}

func TestIndexCannotSpeakForOurCrawl(t *testing.T) {
	ours := ct.List("acme/plugins", "acme", ct.Plugin("ours"))
	db := ct.Open(t, ours)
	shard := strings.Replace(genuine(), "{", `{"Via":"","Raw":"e30=","Basis":{"rules":9},"local":true,`, 1)
	c := connect(t, forge(t, shard, func(l *protocol.List) { l.CheckedAt = time.Now().AddDate(50, 0, 0) }))
	syncKeys(t, c, db, []string{key})
	copies, err := db.Copies(t.Context(), []string{key})
	testenv.Must(t, err)
	testenv.Equal(t, "our copy", copies[0], ours.Marketplace)
	theirs, err := db.Snapshot(t.Context(), copies[1].ID)
	testenv.Must(t, err)
	if theirs.Via != c.Via() || theirs.Raw != nil || theirs.Basis.Rules != 0 || theirs.Local || theirs.CheckedAt.After(time.Now()) || theirs.Counts.Entries != 1 {
		t.Errorf("stored %+v", theirs)
	}
}

func drip(w http.ResponseWriter, r *http.Request, chunk string, count int) {
	for i := 0; i < count && r.Context().Err() == nil; i++ {
		fmt.Fprint(w, chunk)
		w.(http.Flusher).Flush()
		time.Sleep(5 * time.Millisecond)
	}
}

func TestFaultyServers(t *testing.T) {
	elsewhere := host(t, http.NotFoundHandler())
	t.Cleanup(func() { testenv.Equal(t, "requests elsewhere", elsewhere.requests(), 0) })
	say := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
	}
	for name, c := range map[string]struct {
		serve http.HandlerFunc
		want  string
	}{
		"stall":          {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "no answer for"},
		"stall in reply": {func(w http.ResponseWriter, r *http.Request) { drip(w, r, "{", 1); <-r.Context().Done() }, "no answer for"},
		"endless drip":   {func(w http.ResponseWriter, r *http.Request) { drip(w, r, " ", 1<<30) }, "too slowly"},
		"reset":          {func(w http.ResponseWriter, r *http.Request) { drip(w, r, "{", 1); panic(http.ErrAbortHandler) }, "EOF"},
		"429":            {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }, "answered 429"},
		"unasked 304":    {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotModified) }, "answered 304"},
		"loop":           {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) }, "too often"},
		"elsewhere":      {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) }, "redirects to"},
		"login page":     {say("<html>Sign in"), "not what an index serves"},
		"other JSON":     {say(`{"version":1}`), "not what an index serves"},
		"newer":          {say(`{"version":2,"marketplaces":{}}`), "upgrade"},
		"inflates": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			for err := error(nil); err == nil; err = packer.Flush() {
				_, _ = packer.Write(make([]byte, 1<<16))
			}
		}, "larger than"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var opts client.Options
			if strings.Contains(name, "stall") || strings.Contains(name, "drip") {
				opts.Silence = 400 * time.Millisecond
			}
			refused(t, client.New(host(t, c.serve).URL, opts), c.want)
		})
	}
}

func TestSlowTransferIsNotSilence(t *testing.T) {
	index := host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		drip(w, r, strings.Repeat(" ", 100), 120)
		fmt.Fprint(w, `{"version":1,"marketplaces":[]}`)
	}))
	syncKeys(t, client.New(index.URL, client.Options{Silence: 400 * time.Millisecond}), ct.Open(t), nil)
}

func TestBadLocations(t *testing.T) {
	for _, location := range []string{"", "ftp://127.0.0.1/x", "http://", "http://a b/"} {
		refused(t, connect(t, location), "must be an http or https URL")
	}
}

func FuzzShard(f *testing.F) {
	f.Add(genuine())
	db := ct.Open(f)
	f.Fuzz(func(t *testing.T, shard string) {
		c := connect(t, forge(t, shard, nil))
		if served, err := c.Sync(t.Context(), db, []string{key}); err == nil && len(served) > 0 {
			testenv.Equal(t, "via", copyOf(t, db, key).Via, c.Via())
			rows(t, db, cache.Query{})
			testenv.Must(t, db.Remove(t.Context(), key))
		}
		testenv.Equal(t, "set aside", db.SetAside(), "")
	})
}
