package pages

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify"
)

// origin says where files come from. Href is empty unless they have a web page.
type origin struct{ Place, Dir, Ref, Commit, Href string }

func listOrigin(list *cache.Marketplace) origin {
	o := origin{Place: cmp.Or(list.Source, "A folder that is not published"), Commit: list.Commit}
	if from, err := source.Parse(list.Source); err == nil {
		o.Href = webPage(from.URL, list.Commit, from.Dir)
	}
	return o
}

func entryOrigin(list *cache.Marketplace, e *cache.Entry) origin {
	target := &e.Target
	switch target.Kind {
	case verify.TargetNPM:
		return origin{Place: "npm: " + target.Package, Ref: cmp.Or(target.Version, e.Version)}
	case verify.TargetGit:
		dir, commit := cmp.Or(e.Dir, target.Path), cmp.Or(e.Commit, target.SHA)
		return origin{cmp.Or(strings.TrimPrefix(target.URL, "https://"), "A repository that is not published"), dir, target.Ref, commit, webPage(target.URL, commit, dir)}
	case verify.TargetLocal:
		o := listOrigin(list)
		o.Dir, o.Commit = target.Path, cmp.Or(e.Commit, list.Commit)
		if from, err := source.Parse(list.Source); err == nil {
			o.Href = webPage(from.URL, o.Commit, cmp.Or(e.Dir, from.Dir))
		}
		return o
	}
	return origin{Place: "None that a client can follow"}
}

// treeRoutes is where the well-known forges show a folder at a commit.
var treeRoutes = map[string]string{"github.com": "tree", "gitlab.com": "-/tree", "codeberg.org": "src/commit", "bitbucket.org": "src"}

// webPage returns an http or https address for a repository, or nothing.
func webPage(repository, commit, dir string) string {
	endpoint, err := source.ParseEndpoint(repository)
	if err != nil {
		return ""
	}
	page := url.URL{Scheme: source.HTTPS, Host: endpoint.Host, Path: "/" + strings.TrimSuffix(strings.Trim(endpoint.Path, "/"), ".git")}
	route, known := treeRoutes[endpoint.Host]
	switch {
	case known && commit != "":
		page.Path += strings.TrimSuffix("/"+route+"/"+commit+"/"+dir, "/.")
	case known:
	case endpoint.Scheme == source.HTTPS || endpoint.Scheme == source.HTTP:
		page.Scheme, page.Host = endpoint.Scheme, strings.TrimSuffix(net.JoinHostPort(endpoint.Host, endpoint.Port), ":")
	default:
		return ""
	}
	return page.String()
}
