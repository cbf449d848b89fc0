package httpapi_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/cache"
	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/httpapi"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

const folder = "/home/my pathword/lists"

// Whatever is private holds "secret", and each local path holds "pathword".
func confidential(t *testing.T) (db *cache.DB, private, mixed, local *cache.Snapshot) {
	private = ct.List("corp/secret-list", "open", ct.Plugin("notes", ct.Described("secret")), ct.Plugin("notes-secret"))
	private.Private = true
	mixed = ct.List("open/plugins", "open", ct.Plugin("notes", ct.Skill("write", "")), ct.Plugin("secret", ct.Private, ct.Skill("write", "")))
	onDisk := func(e *cache.Entry) {
		e.Target = verify.Target{Kind: verify.TargetGit, URL: "file:///srv/a pathword.git"}
		e.Findings[0].Repository = e.Target.URL
	}
	local = ct.List(folder, "mine",
		ct.Plugin("mine", ct.RefusedBy("cannot read "+folder+"/x", verify.Iva)),
		ct.Plugin("mine", ct.RefusedBy(`"file:///srv/a pathword.git" is outside`, verify.Iva), onDisk))
	local.Findings = []verify.Finding{{Rule: "r", Severity: verify.Note, Message: "in " + folder}}
	db = ct.Open(t, private, mixed, local)
	testenv.Must(t, db.Confirm(t.Context(),
		cache.Outcome{Key: "github.com/corp/secret-unread", Source: "corp/secret-unread", Error: "401"},
		cache.Outcome{Key: local.Key, Error: "open " + folder + ": denied"},
		cache.Outcome{Key: mixed.Key, Error: "read /etc/pathword/ca.pem: denied"}))
	return db, private, mixed, local
}

// published gathers all that a server and a static index of the scope give away.
func published(t *testing.T, db *cache.DB, scope cache.Scope) string {
	address := serve(t, db, httpapi.Options{Visible: scope})
	paths := []string{
		"/v1/index.json", "/v1/marketplaces", "/v1/marketplaces/open", "/v1/marketplaces/mine", "/v1/plugins", "/v1/plugins?q=s", "/v1/plugins?q=m",
		"/v1/plugins?q=notes", "/v1/plugins/notes", "/v1/plugins/mine", "/v1/resolve/mine", "/v1/resolve/notes", "/v1/resolve/secrt", "/v1/resolve/note", "/v1/collisions",
	}
	var all strings.Builder
	for _, path := range paths {
		all.WriteString(get(t, address, path).body)
	}
	for _, list := range decode[protocol.Root](t, get(t, address, "/v1/index.json")).Lists {
		if list.Shard.Hash != "" {
			shard := get(t, address, "/"+protocol.ShardPath(list.Shard.Hash)).body
			testenv.Equal(t, "shard of "+list.Name, protocol.ShardOf([]byte(shard)), list.Shard)
			all.WriteString(shard)
		}
	}
	testenv.Must(t, protocol.Write(t.Context(), db, scope, func(_ string, data []byte) error {
		_, err := all.Write(data)
		return err
	}, nil))
	return all.String()
}

func TestWhatEachScopePublishes(t *testing.T) {
	db, private, mixed, local := confidential(t)
	for name, c := range map[string]struct {
		scope          cache.Scope
		secrets, paths bool
	}{
		"owner":         {cache.Scope{}, true, true},
		"public":        {cache.Scope{PublicOnly: true}, false, false},
		"public by ids": {cache.Scope{PublicOnly: true, IDs: []int64{private.ID, mixed.ID, local.ID}}, false, false},
		"named private": {cache.Scope{PublicOnly: true, Named: []string{private.Key}}, true, false},
		"named mixed":   {cache.Scope{PublicOnly: true, Named: []string{mixed.Key}}, true, false},
		"named local":   {cache.Scope{PublicOnly: true, Named: []string{local.Key}}, false, false},
	} {
		text := published(t, db, c.scope)
		testenv.Equal(t, name+": secrets", strings.Contains(text, "secret"), c.secrets)
		testenv.Equal(t, name+": paths", strings.Contains(text, "pathword"), c.paths)
	}
}

func TestPrivateThingsLeaveNoTrace(t *testing.T) {
	db, private, mixed, local := confidential(t)
	address := serve(t, db, httpapi.Options{Visible: cache.Scope{PublicOnly: true}})
	for path, want := range map[string]int{
		"/" + protocol.ShardPath(private.Digest):       404,
		"/" + protocol.ShardPath(mixed.Digest):         404,
		"/" + protocol.ShardPath(local.Digest):         404,
		"/v1/marketplaces/" + private.Handle:           404,
		"/v1/marketplaces/" + url.PathEscape(folder):   404,
		"/v1/resolve/mine@" + url.PathEscape(folder):   404,
		"/v1/resolve/secret":                           404,
		"/v1/resolve/notes":                            200,
		"/v1/resolve/mine@" + local.Handle:             200,
		"/v1/collisions?marketplace=" + private.Handle: 404,
	} {
		testenv.Equal(t, path, get(t, address, path).status, want)
	}
	testenv.Equal(t, "count", decode[cache.Snapshot](t, get(t, address, "/v1/marketplaces/open")).Counts.Entries, 1)
	testenv.Equal(t, "count in the listing", strings.Count(get(t, address, "/v1/marketplaces").body, `"entries":1,`), 1)
	testenv.Equal(t, "collisions", get(t, address, "/v1/collisions?marketplace=open").body, `{"collisions":[],"next_cursor":""}`+"\n")
}
