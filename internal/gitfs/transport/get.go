package transport

import (
	"context"
	"net/http"
	"net/url"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
)

// Get fetches any URL through git's proxy and CA settings, with none of git's
// credentials. The URL's own, and the header, go only to the URL's origin.
func Get(ctx context.Context, access Access, target url.URL, header http.Header) (*http.Response, error) {
	with := login{origin(&target), target.User}
	target.User = nil
	reply, err := access.Network.Do(ctx, network.Request{URL: &target, Guard: access.Guard, Prepare: func(u *url.URL) (network.Route, http.Header) {
		route := access.Config.Route(u)
		route.CertFile, route.KeyFile = "", ""
		sent := http.Header{"User-Agent": {"marketplace-index"}}
		for name, values := range header {
			if name = http.CanonicalHeaderKey(name); origin(u) == with.origin || name == "Accept" {
				sent[name] = values
			}
		}
		with.sign(u, sent)
		return route, sent
	}})
	if err != nil || reply.StatusCode/100 == 2 || reply.StatusCode == http.StatusNotModified {
		return reply, err
	}
	network.Discard(reply)
	return nil, network.StatusError(reply)
}
