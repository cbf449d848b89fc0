package manifest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// parse also returns the distinct codes, sorted.
func parse(text string) (*manifest.Manifest, string) {
	log := rule.NewLog(rule.OpenChamber)
	m := manifest.Parse(log, rule.ParseJSON(manifest.File, []byte(text)))
	var codes []string
	for _, f := range log.Findings() {
		if f.Code != "" {
			codes = append(codes, f.Code)
		}
	}
	return m, strings.Join(slices.Compact(slices.Sorted(slices.Values(codes))), " ")
}

func pageless(contributes string) string {
	return `{"openchamber": {"apiVersion": 1, "id": "a", "name": "A", "icon": "x", "contributes": {` + contributes + `}}}`
}

func paged(contributes string) string {
	return pageless(`"panel": {"entry": "i.html"}, ` + contributes)
}

func service(more string) string {
	return `"service": {"entry": "s.js", "runtime": "host"` + more + `}`
}

func integration(way string) string {
	return `"integration": {"name": "N", "description": "D", ` + way + `}`
}

func oauth(url string) string {
	return paged(integration(`"oauth": {"authorizeUrl": "` + url + `", "tokenUrl": "https://a.test/t", "apiOrigin": "https://a.test"}`))
}

func token(origin string) string {
	return paged(integration(`"token": {"apiOrigin": "` + origin + `"}`))
}

func card(body string) string {
	return paged(`"tools": [{"match": "t", "output": "card", "card": {` + body + `}}]`)
}

func cardLink(url string) string {
	return card(`"title": "{output.t}", "link": {"label": "L", "url": "` + url + `"}`)
}

const (
	urls    = `"urls": {"origin": "https://t.test", "identifier": "number", "item": ["/i/{id}", "/{segments+}?n={id}"]}`
	tracker = `"tracker": {"wire": 1, "label": "T", "instances": {"kind": "fixed", "origin": "https://t.test"}, "capabilities": {},
		"auth": {"oauth": {"authorizeUrl": "/a", "tokenUrl": "https://t.test/t"}}, "stateFilters": ["open", "all"], "identifier": "number", "urls": {"item": ["/{id}"]}}`
	gitHost = `"sourceControl": {"wire": 1, "label": "G", "terminology": {"changeRequest": "change", "ci": "checks"},
		"referencePrefix": {"changeRequest": "!", "issue": "#"}, "repositoryPath": "owner/name", "capabilities": {"merge": {"methods": ["submit"]}},
		"instances": {"defaultInstances": [], "custom": true, "allowLoopbackHttp": false, "allowPort": true, "placeholder": ""},
		"token": {"header": "authorization", "scheme": "basic", "username": true, "scopes": []},
		"transport": {"httpsUsername": {"kind": "fixed", "value": "git"}, "appendDotGitToHttpsClone": true},
		"limits": {"commentMaxLength": 1, "reviewerId": "login", "labelsMax": 0, "reviewersMax": 50}, "trackedItems": {"batchLimit": 1},
		"presentation": {"abbreviation": "CL", "promptNoun": "change", "sharedNumberSpace": true, "features": {}, "changeRequestTemplates": [".g/t.md"],
		"urls": {"changeRequest": ["/{owner}/{repo}/c/{number}"], "issue": []}}}`
	channel = `"notifications": {"label": "N", "instances": {"kind": "user", "label": "S"}, "token": {"header": "private-token", "scheme": "none"}}`
)

func role(name, block string) string {
	return pageless(service(`, "provides": ["`+name+`"]`) + ", " + block)
}

func accepted() map[string]string {
	return map[string]string{
		`{"apiVersion": 1.0, "id": "a", "name": "A", "icon": "x", "version": 5}`:                                                  "",
		`{"openchamber": {"apiVersion": 1, "id": 5, "contributes": {"panel": {"id": "\ufeffa", "name": "A", "icon": "x"}}}}`:      "",
		pageless(`"attach": false, "capabilities": []`):                                                                           "",
		pageless(`"statusSection": {"source": {"path": "/s", "interval": 1e3}}, ` + service("")):                                  "service",
		pageless(`"blocks": [{"name": "Ab", "description": "d", "args": [], "entry": "b.HTML"}], "filesystem": ["~/."]`):          "filesystem",
		pageless(`"background": {"entry": "b.html"}, "commands": [{"name": "c"}], "origins": ["https://a.test:1"]`):               "origins",
		pageless(`"links": {"action": "attach", ` + urls + `}`):                                                                   "links",
		pageless(service(`, "schedule": [{"id": "a", "cron": "*/5 * * * MON"}]`) + `, "marks": true`):                             "service marks",
		pageless(service("") + `, "waits": [{"id": "w", "title": "T", "description": "D", "params": {"p": {"type": "number"}}}]`): "service wake",
		pageless(service("") + `, "sessionEvents": {"events": ["turn-failed"], "content": true}`):                                 "service transcript",
		role("tracker", tracker): "service", role("source-control", gitHost): "service", role("notifications", channel): "service",
		role("quota", `"quota": {"providers": []}`): "service", role("opencode", `"skills": "s"`): "service skills opencode",
		oauth("HTTPS:a.test/a b?%"): "network", oauth("https://@bücher.test:0443"): "network",
		token("https://[::1]:8443"): "network", token("https://10.0.0.1"): "network", token("https://localhost"): "network",
		cardLink("{output.url}"): "", cardLink("https://{output.team}.t.test/x{output.id}"): "",
	}
}

func TestAcceptedManifestsAskForTheirPermissions(t *testing.T) {
	for text, want := range accepted() {
		if m, codes := parse(text); !m.Parses || strings.Join(manifest.Names(m.Permissions), " ") != want {
			t.Errorf("%s\ngave %q and %v, want %q", text, codes, m.Permissions, want)
		}
	}
}

func TestRefusedManifestsGetTheHostsCodes(t *testing.T) {
	swap := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for want, texts := range map[string][]string{
		"not-object":              {"", "[]", "null", "{", "\ufeff" + pageless(""), "\xff\xfe{\x00}\x00"},
		"missing-openchamber":     {`{"openchamber": null}`},
		"unsupported-api-version": {`{}`, `{"openchamber": []}`, `{"openChamber": {}}`, swap(pageless(""), "1", "true")},
		"missing-panel":           {`{"openchamber": {"apiVersion": 1}}`, pageless(`"panel": null`), swap(pageless(""), "{}", "[]")},
		"invalid-version":         {swap(pageless(""), "{", `{"version": null, `), swap(pageless(""), "{", `{"version": "1.0.0-`+strings.Repeat("a", 59)+`", `)},
		"invalid-engines":         {swap(pageless(""), "1,", `1, "engines": {"openchamber": "1.0.0", "node": "1"},`), swap(pageless(""), "1,", `1, "engines": {},`)},
		"invalid-panel-id":        {swap(pageless(""), `"id": "a", `, ""), swap(pageless(""), `"a"`, `"\u0085a"`)},
		"invalid-panel": {
			pageless(service("")), pageless(`"attach": "panel"`), pageless(`"origins": ["https://a.test"]`),
			pageless(`"page": {"entry": "p.html"}, "commands": [{"name": "c"}]`), pageless(`"background": {"entry": "b.html"}, "page": true`),
			pageless(`"panel": {"entry": "i.html", "dock": "top"}`), pageless(`"panel": {"mobile": false}`),
		},
		"invalid-status-section": {pageless(`"statusSection": true`), paged(`"statusSection": {}`), paged(`"statusSection": {"source": {"path": "/s"}}`)},
		"invalid-background":     {paged(`"background": {"entry": "b.js"}`)},
		"invalid-origins":        {paged(`"origins": ["https://*.a.test"]`), paged(`"origins": ["https://a.test", " https://a.test"]`), paged(`"origins": ["https://localhost"]`)},
		"invalid-filesystem":     {paged(`"filesystem": [" /a"]`), paged(`"filesystem": ["~a/b"]`), paged(`"filesystem": ["/"]`)},
		"invalid-file-editors":   {paged(`"fileEditors": [{"id": "e", "title": "E", "match": ["*?"], "entry": "e.html"}]`)},
		"invalid-provider-logos": {paged(`"providerLogos": {}`), paged(`"providerLogos": {"A": "a.png"}`)},
		"invalid-actions":        {paged(`"actions": [{"id": "a", "label": "L", "where": "file", "display": "icon"}]`)},
		"invalid-marks":          {paged(`"marks": true`), paged(service("") + `, "marks": false`)},
		"invalid-integration": {
			oauth("http://a.test"), oauth("https://me@a.test"), oauth("https://"), oauth("https://a.test:65536"), oauth("https://a b"),
			token("https://A.test"), token("https://a.test:080"), token("https://bücher.test"), token("https://1.2.3"), token("https://a.test?"),
		},
		"invalid-tools": {
			card(""), card(`"title": "plain"`), card(`"title": "{output.a}{input.b}"`), paged(`"tools": [{"match": "t", "output": "card"}]`),
			cardLink("https://t.test{output.path}"), cardLink("https://{settings.site}/{output.id}"), cardLink("http://t.test/{output.id}"),
		},
		"invalid-links": {
			pageless(`"links": {"action": "open", ` + urls + `}`), paged(`"links": {"action": "attach", "identifier": {"keys": ["A"]}}`),
			paged(`"links": {"action": "attach", "identifier": {"keys": ["A"]}, ` + urls + `}`), paged(`"links": {"action": "open", ` + swap(urls, "/i/", "/{id}/") + `}`),
		},
		"invalid-service": {
			paged(tracker), role("quota", `"skills": "s"`), swap(role("tracker", tracker), `"a"`, `"`+strings.Repeat("a", 29)+`"`),
			role("tracker", swap(tracker, `"open", "all"`, `"all", "open"`)), role(`tracker", "source-control`, tracker+", "+gitHost),
			role("source-control", swap(gitHost, "{owner}", "{namespace+}")), role("notifications", swap(channel, `"none"`, `"bearer"`)),
			paged(service(`, "permissions": {"sockets": [{"id": "s"}]}`)),
		},
		"invalid-commands invalid-page invalid-skills": {paged(`"page": 1, "commands": [{"name": "c"}, {"name": "c "}], "skills": "../s"`)},
	} {
		for _, text := range texts {
			if m, codes := parse(text); codes != want || m.Parses || m.Permissions != nil {
				t.Errorf("%s\ngave %q, want %q", text, codes, want)
			}
		}
	}
}

func TestReapprovalFollowsNewPermissionsAndAnyChangeOfScope(t *testing.T) {
	sockets := func(list string) string { return paged(service(`, "permissions": {"sockets": [` + list + `]}`)) }
	for _, c := range []struct{ last, next, want string }{
		{paged(`"capabilities": ["files"]`), paged(`"capabilities": ["model", "files"]`), "model"},
		{paged(`"capabilities": ["model", "files"]`), paged(`"capabilities": ["files"]`), ""},
		{paged(`"filesystem": ["/a", "/b"]`), paged(`"filesystem": ["/b", "/a", "/b"]`), ""},
		{paged(`"filesystem": ["/a", "/b"]`), paged(`"filesystem": ["/a"]`), "filesystem"},
		{oauth("https://a.test/1"), oauth("https://a.test/2"), "network"},
		{oauth("https://a.test/1"), strings.Replace(oauth("https://a.test/1"), `"tokenUrl"`, `"scopes": ["all"], "tokenUrl"`, 1), ""},
		{token("https://api.linear.app"), paged(integration(`"host": {"provider": "linear"}`)), ""},
		{sockets(`{"id": "s", "path": "/a"}`), sockets(`{"id": "s", "path": "/b"}`), ""},
		{sockets(`"/a"`), sockets(`"/b"`), "service"},
		{paged(service("")), paged(service(`, "provides": ["browser"]`)), ""},
		{paged(service("")), paged(service(`, "keepRunning": true`)), "service"},
		{role("tracker", tracker), role("tracker", strings.Replace(tracker, "/{id}", "/i/{id}", 1)), "service"},
	} {
		last, _ := parse(c.last)
		next, _ := parse(c.next)
		if got := manifest.Names(manifest.Reapproval(last.Permissions, next.Permissions)); !last.Parses || !next.Parses || strings.Join(got, " ") != c.want {
			t.Errorf("%s\nto %s\nasks for %v, want %q", c.last, c.next, got, c.want)
		}
	}
}

func TestVersionsOrderAsInTheHost(t *testing.T) {
	rising := []string{"0.9.0", "1.0.0-2", "1.0.0-10", "1.0.0-a", "1.0.0-a.1", "1.0.0-b", "1.0.0", "01.2.0", "1.10.0+a-b", "99999999999999999999.0.0"}
	for i, a := range rising {
		for j, b := range rising {
			if got := manifest.CompareVersions(a, b); got < 0 != (i < j) || got > 0 != (i > j) {
				t.Errorf("%s against %s gave %d", a, b, got)
			}
		}
	}
	for host, want := range map[string]bool{"v1.24.0-rc.1": true, "1.100.0+x": true, "1.23.9": false, "1.24": false, "latest": false} {
		if manifest.HostMeets(host, "1.24.0") != want {
			t.Errorf("%s meets 1.24.0: want %v", host, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range accepted() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, codes := parse(text)
		if m.Parses != (codes == "") || m.Parses != (m.Permissions != nil) || m.Parses && !manifest.IsID(m.ID) {
			t.Errorf("%+v with the codes %q", m, codes)
		}
	})
}
