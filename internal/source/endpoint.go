package source

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"strings"
)

// The transports that a repository can be read over.
const (
	HTTPS = "https"
	HTTP  = "http"
	SSH   = "ssh"
	Git   = "git"
	File  = "file"
)

// ErrTransport marks a URL that asks for any other transport, such as ext::.
var ErrTransport = errors.New("only https, http, ssh, git and file URLs are read")

var (
	errNoRepository = errors.New("the URL names no repository")
	errMalformed    = errors.New("the URL is malformed")
)

// Endpoint is a repository's address, taken apart as git does it. Nothing in it
// can pass for an option of ssh or git.
type Endpoint struct {
	Scheme string
	User   *url.Userinfo // nil when absent
	Host   string        // lower case, without brackets; empty for File
	Port   string        // empty for the scheme's default
	Path   string        // decoded; relative only for user@host:path
}

// ParseEndpoint reads a git URL, user@host:path or an absolute folder.
// Its errors do not repeat the address.
func ParseEndpoint(address string) (Endpoint, error) {
	if strings.HasPrefix(address, "/") {
		return Endpoint{Scheme: File, Path: path.Clean(address)}, nil
	}
	split := splitSCP
	if _, _, ok := cutScheme(address); ok {
		split = splitURL
	}
	endpoint, err := split(address)
	if err == nil {
		err = endpoint.check()
	}
	if err != nil {
		return Endpoint{}, err
	}
	return endpoint, nil
}

// HostPort is the address to dial.
func (e Endpoint) HostPort() string {
	if e.Port == "" {
		return net.JoinHostPort(e.Host, defaultPort(e.Scheme))
	}
	return net.JoinHostPort(e.Host, e.Port)
}

func defaultPort(scheme string) string {
	return map[string]string{HTTPS: "443", HTTP: "80", SSH: "22", Git: "9418"}[scheme]
}

func cutScheme(text string) (scheme, rest string, ok bool) {
	scheme, rest, ok = strings.Cut(text, "://")
	return scheme, rest, ok && !strings.ContainsAny(scheme, "/:@")
}

func splitURL(address string) (Endpoint, error) {
	u, err := url.Parse(address)
	if err != nil {
		return Endpoint{}, errMalformed
	}
	if strings.ContainsAny(address, "?#") {
		return Endpoint{}, errors.New("a git URL has no ? or # part; a ref follows @")
	}
	e := Endpoint{Scheme: u.Scheme, User: u.User, Host: strings.ToLower(u.Hostname()), Port: u.Port(), Path: u.Path}
	switch e.Scheme {
	case HTTPS, HTTP, SSH, Git:
	case "git+ssh", "ssh+git":
		e.Scheme = SSH
	case File:
		if e.User != nil || u.Host != "" && u.Host != "localhost" {
			return Endpoint{}, errors.New("a file URL starts with file:///")
		}
		e.Host = ""
	default:
		return Endpoint{}, ErrTransport
	}
	if e.Port == defaultPort(e.Scheme) {
		e.Port = ""
	}
	return e, nil
}

// scpColon is the index of the colon that ends the host in user@host:path, or -1.
func scpColon(text string) int {
	colon := strings.IndexByte(text, ':')
	if colon > 0 && strings.Contains(text[:colon], "[") {
		if end := strings.Index(text, "]:"); end >= 0 {
			return end + 1
		}
	}
	return colon
}

func splitSCP(address string) (Endpoint, error) {
	colon := scpColon(address)
	if colon < 0 || strings.Contains(address[:colon], "/") {
		return Endpoint{}, errMalformed
	}
	e := Endpoint{Scheme: SSH, Host: address[:colon], Path: address[colon+1:]}
	if strings.HasPrefix(e.Path, ":") {
		return Endpoint{}, ErrTransport
	}
	if e.Host == HTTPS || e.Host == HTTP || e.Host == SSH || e.Host == File {
		return Endpoint{}, fmt.Errorf("write %s:// before the host", e.Host)
	}
	if user, host, ok := strings.Cut(e.Host, "@"); ok {
		e.User, e.Host = url.User(user), host
	}
	e.Host = strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(e.Host, "["), "]"))
	return e, nil
}

func (e Endpoint) check() error {
	switch {
	case !printable(e.Path) || strings.HasPrefix(e.Path, "-"):
		return errMalformed
	case strings.Trim(e.Path, "/") == "" && e.Scheme != HTTPS && e.Scheme != HTTP:
		return errNoRepository
	case e.Scheme == File:
		return nil
	case !validHost(e.Host):
		return errors.New("the URL has no valid host")
	case e.Scheme == SSH && e.User != nil && (!isName(e.User.Username()) || e.User.Username()[0] == '-'):
		return errors.New("the URL has no valid user name")
	}
	return nil
}

func validHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Zone() == ""
	}
	return isName(host) && host[0] != '-'
}

// RepoKey is equal for all spellings of one repository's URL or folder, and for
// owner/repo on GitHub.
func RepoKey(address string) string {
	e, err := ParseEndpoint(address)
	if err != nil {
		if s, err := parseShorthand(address); err == nil {
			return RepoKey(s.URL)
		}
		return Redact(address)
	}
	// On disk, x and x.git can be two repositories.
	repo := strings.TrimSuffix(path.Clean("/"+e.Path), "/.git")
	if e.Scheme == File {
		return path.Clean("/" + repo)
	}
	host := strings.TrimSuffix(e.Host, ".")
	if host == github || host == "www."+github {
		host, repo = github, strings.ToLower(repo)
	}
	if e.Port != "" {
		host = net.JoinHostPort(host, e.Port)
	}
	return host + strings.TrimSuffix(repo, ".git")
}
