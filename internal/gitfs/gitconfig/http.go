package gitconfig

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
)

// Route is how git would connect to u.
func (c *Config) Route(u *url.URL) network.Route {
	route := network.Route{Proxy: c.proxy(u)}
	if u.Scheme != "https" {
		return route
	}
	file := func(variable, name string) string {
		value, _ := c.httpValue(u, name)
		return cmp.Or(os.Getenv(variable), expandHome(value))
	}
	route.CAFile, route.CAFolder = file("GIT_SSL_CAINFO", "sslcainfo"), file("GIT_SSL_CAPATH", "sslcapath")
	route.CertFile, route.KeyFile = file("GIT_SSL_CERT", "sslcert"), file("GIT_SSL_KEY", "sslkey")
	verify, set := c.httpValue(u, "sslverify")
	route.Insecure = os.Getenv("GIT_SSL_NO_VERIFY") != "" || set && slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(verify))
	version, _ := c.httpValue(u, "version")
	route.HTTP1 = version == "HTTP/1.1"
	return route
}

// UserAgent is the one that the user set for u, if any.
func (c *Config) UserAgent(u *url.URL) string {
	value, _ := c.httpValue(u, "useragent")
	return cmp.Or(os.Getenv("GIT_HTTP_USER_AGENT"), value)
}

// ExtraHeaders are the http.extraHeader lines for u. Those set for no URL in
// particular are often tokens, so they go only to a host that the user chose.
func (c *Config) ExtraHeaders(u *url.URL, chosen bool) http.Header {
	header := http.Header{}
	for _, s := range c.httpSettings(u, "extraheader") {
		if s.value == "" {
			clear(header)
		} else if name, value, ok := strings.Cut(s.value, ":"); ok && (chosen || s.scope != "") {
			header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return header
}

func (c *Config) httpValue(u *url.URL, name string) (value string, set bool) {
	for _, s := range c.httpSettings(u, name) {
		value, set = s.value, true
	}
	return value, set
}

// httpSettings are the lines that git applies to u, in order: each one that
// matches at least as closely as any before it.
func (c *Config) httpSettings(u *url.URL, name string) (applied []setting) {
	var best []int
	for _, s := range c.settings {
		if s.section != "http" || s.name != name {
			continue
		}
		if closeness, ok := match(s.scope, u); ok && slices.Compare(closeness, best) >= 0 {
			best, applied = closeness, append(applied, s)
		}
	}
	return applied
}

// match ranks the URL of an http.<url> section as git does: by host, path, then user.
func match(scope string, u *url.URL) (closeness []int, ok bool) {
	if scope == "" {
		return nil, true
	}
	pattern, err := url.Parse(scope)
	if err != nil || pattern.Scheme != u.Scheme || pattern.User != nil && pattern.User.Username() != u.User.Username() {
		return nil, false
	}
	prefix := strings.TrimSuffix(pattern.Path, "/")
	ok = matchAddress(network.Address(pattern), network.Address(u)) && strings.HasPrefix(path.Clean("/"+u.Path)+"/", prefix+"/")
	return []int{len(pattern.Hostname()), len(prefix), len(pattern.User.Username())}, ok
}

// matchAddress lets * stand for one label.
func matchAddress(pattern, address string) bool {
	labels := func(s string) []string { return strings.Split(strings.ReplaceAll(s, ":", "."), ".") }
	return slices.EqualFunc(labels(pattern), labels(address), func(p, label string) bool { return p == "*" || p == label })
}

// proxy follows curl, which unlike net/http sends loopback through a proxy too.
func (c *Config) proxy(u *url.URL) string {
	if bypasses(cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy")), strings.ToLower(u.Hostname())) {
		return ""
	}
	if proxy, set := c.httpValue(u, "proxy"); set {
		return proxy
	}
	proxy := os.Getenv("http_proxy")
	if u.Scheme == "https" {
		proxy = cmp.Or(os.Getenv("https_proxy"), os.Getenv("HTTPS_PROXY"))
	}
	return cmp.Or(proxy, os.Getenv("all_proxy"), os.Getenv("ALL_PROXY"))
}

func bypasses(noProxy, host string) bool {
	address, _ := netip.ParseAddr(host)
	return slices.ContainsFunc(strings.Fields(strings.ReplaceAll(strings.ToLower(noProxy), ",", " ")), func(entry string) bool {
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			return prefix.Contains(address)
		}
		return entry == "*" || strings.HasSuffix("."+host, "."+strings.Trim(entry, ".[]"))
	})
}
