package gitfs

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

const (
	secret      = "s3cret"
	basicHeader = "Authorization: Basic bWU6czNjcmV0"
	blindHelper = "!f() { echo username=me; echo password=" + secret + "; }; f"
)

func withUser(url, user string) string { return strings.Replace(url, "://", "://"+user+"@", 1) }

func writeNetrc(t *testing.T, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(os.Getenv("HOME"), ".netrc"), []byte(text), 0o600))
}

func storeLogin(t *testing.T, host *gittest.Host, url string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "logins")
	must(t, os.WriteFile(file, []byte(withUser(url, "me:"+secret)+"\n"), 0o600))
	host.Configure("credential.helper", "store --file="+file)
}

func TestPrivateRepositories(t *testing.T) {
	for name, configure := range map[string]func(*testing.T, *gittest.Host){
		"helper":       func(t *testing.T, h *gittest.Host) { storeLogin(t, h, h.URL) },
		"blind helper": func(_ *testing.T, h *gittest.Host) { h.Configure("credential.helper", blindHelper) },
		"helper by path": func(t *testing.T, h *gittest.Host) {
			storeLogin(t, h, h.URL+"/github.com/o/r.git")
			h.Configure("credential.useHttpPath", "true")
		},
		"netrc":  func(t *testing.T, _ *gittest.Host) { writeNetrc(t, "machine 127.0.0.1 login me password "+secret) },
		"header": func(_ *testing.T, h *gittest.Host) { h.Configure("http.extraHeader", basicHeader) },
		"header by URL": func(_ *testing.T, h *gittest.Host) {
			h.Configure("http."+h.URL+"/github.com/o/.extraHeader", basicHeader)
		},
		"insteadOf": func(_ *testing.T, h *gittest.Host) {
			h.Configure("url."+withUser(h.URL, "me:"+secret)+"/github.com/.insteadOf", "https://github.com/")
		},
	} {
		t.Run(name, func(t *testing.T) {
			host := newHost(t, gittest.WithLogin("me", secret))
			repo := sampleRepo(host)
			configure(t, host)
			if !readSample(t, Remote{URL: repo.URL, NamedBy: "o/list"}).Private() {
				t.Error("not marked private")
			}
			if got := host.Stats().Requests; got > 4 {
				t.Errorf("%d requests: the login was not remembered", got)
			}
		})
	}
}

func TestAPublicRepositoryIsReadWithoutStoredLogins(t *testing.T) {
	host := newHost(t)
	host.Configure("credential.helper", blindHelper)
	writeNetrc(t, "default login me password "+secret)
	if readSample(t, Remote{URL: withUser(sampleRepo(host).DirectURL, "me")}).Private() {
		t.Error("marked private")
	}
	wantNoCredentials(t, host)
}

func TestCredentialsInTheURL(t *testing.T) {
	repo := sampleRepo(newHost(t, gittest.WithLogin("me", "p@ss/"+secret)))
	s := newSession(t, Options{})
	if got, err := s.Resolve(t.Context(), Remote{URL: withUser(repo.DirectURL, "me:p%40ss%2F"+secret)}, ""); err != nil || !got.Private {
		t.Errorf("%v, %v", got, err)
	}
	for _, url := range []string{repo.DirectURL, withUser(repo.DirectURL, "me:wrong"+secret), withUser(repo.DirectURL, secret)} {
		_, err := tryOpen(t, s, Remote{URL: url}, "")
		wantKind(t, err, nil, "401")
		if strings.Contains(err.Error(), secret) {
			t.Error(err)
		}
	}
	readSample(t, Remote{URL: withUser(sampleRepo(newHost(t, gittest.WithLogin("token", ""))).DirectURL, "token")})
}

func TestAnExpiredTokenStillReadsAPublicRepository(t *testing.T) {
	repo := sampleRepo(newHost(t, intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Authorization") != "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})))
	readSample(t, Remote{URL: withUser(repo.DirectURL, "me:expired")})
}

func TestNothingPrompts(t *testing.T) {
	host, asked := newHost(t, gittest.WithLogin("me", secret)), filepath.Join(t.TempDir(), "asked")
	askpass := script(t, "askpass", "touch "+asked)
	t.Setenv("GIT_ASKPASS", askpass)
	t.Setenv("SSH_ASKPASS", askpass)
	host.Configure("core.askPass", askpass)
	host.Configure("credential.helper", "!true")
	_, err := tryOpen(t, newSession(t, Options{}), Remote{URL: sampleRepo(host).URL}, "")
	wantKind(t, err, nil, "no credentials")
	if _, err := os.Stat(asked); err == nil {
		t.Error("the user was asked")
	}
}

func wantNoCredentials(t *testing.T, host *gittest.Host) {
	t.Helper()
	if host.Stats().Requests == 0 {
		t.Error("the host was never asked")
	}
	for _, request := range host.Requests() {
		if request.Header.Get("Authorization")+request.Header.Get("Private-Token") != "" {
			t.Errorf("%s got %v", request.URL, request.Header)
		}
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	other := newHost(t, gittest.WithLogin("me", secret))
	entry := sampleRepo(other).DirectURL
	home := newHost(t, redirectTo(other.URL))
	home.Configure("http.extraHeader", "Private-Token: "+secret)
	home.Configure("http."+home.URL+".extraHeader", basicHeader)
	home.Configure("credential.helper", blindHelper)
	writeNetrc(t, "default login me password "+secret)
	list := withUser(home.URL, "me:"+secret) + "/github.com/o/r"

	s := newSession(t, Options{})
	for _, remote := range []Remote{{URL: list}, {URL: entry, NamedBy: list}} {
		_, err := tryOpen(t, s, remote, "")
		wantKind(t, err, nil, "401")
	}
	_, err := download(t, s, Remote{URL: list}, http.Header{"Private-Token": {secret}})
	wantKind(t, err, nil, "401")
	wantNoCredentials(t, other)

	// A login that is kept for the other host is that host's to have.
	withoutRewrites(t, home)
	storeLogin(t, home, other.URL)
	readSample(t, Remote{URL: list})
}

func TestInsteadOfCannotBeRunOnIntoAnotherHost(t *testing.T) {
	host := newHost(t)
	host.Configure("url."+withUser(host.URL[:len(host.URL)-1], "me:"+secret)+".insteadOf", "https://forge.test")
	_, err := tryOpen(t, newSession(t, Options{}), Remote{URL: "https://forge.test" + host.URL[len(host.URL)-1:] + "/r", NamedBy: publicList}, "")
	wantKind(t, err, ErrRefused, "another host")
	wantRequests(t, host, "")
}

func TestPrivateCA(t *testing.T) {
	var protocol atomic.Int32
	host := newHost(t, gittest.WithTLS(), intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		protocol.Store(int32(r.ProtoMajor))
		next.ServeHTTP(w, r)
	}))
	remote := Remote{URL: sampleRepo(host).DirectURL}
	for key, value := range map[string]string{
		"http." + host.URL + ".sslCAInfo": host.CAFile, "http.sslCAPath": filepath.Dir(host.CAFile), "http.sslVerify": "false",
	} {
		withoutRewrites(t, host)
		host.Configure(key, value)
		readSample(t, remote)
	}
	if protocol.Load() != 2 {
		t.Errorf("HTTP/%d was used", protocol.Load())
	}
	withoutRewrites(t, host)
	host.Configure("http.https://elsewhere.test.sslCAInfo", host.CAFile)
	_, err := tryOpen(t, newSession(t, Options{}), remote, "")
	wantKind(t, err, nil, "not trusted")
	t.Setenv("GIT_SSL_CAINFO", host.CAFile)
	readSample(t, remote)
}

// newProxy sends everything to one host, whatever name is asked for.
func newProxy(t *testing.T, host *gittest.Host) (url string, used *atomic.Int32) {
	t.Helper()
	_, address, _ := strings.Cut(host.URL, "://")
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Host = address }, Transport: &http.Transport{}}
	used = new(atomic.Int32)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		used.Add(1)
		switch {
		case "Authorization: "+r.Header.Get("Proxy-Authorization") != basicHeader:
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			tunnel(w, address)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	return withUser(proxy.URL, "me:"+secret), used
}

func tunnel(w http.ResponseWriter, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	client, _, _ := http.NewResponseController(w).Hijack()
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}

func TestProxy(t *testing.T) {
	for variable, options := range map[string][]gittest.Option{"http_proxy": nil, "HTTPS_PROXY": {gittest.WithTLS()}, "": {gittest.WithTLS()}} {
		t.Run(variable, func(t *testing.T) {
			host := newHost(t, options...)
			remote := Remote{URL: sampleRepo(host).URL, NamedBy: publicList}
			proxy, used := newProxy(t, host)
			if variable == "" {
				host.Configure("http.proxy", proxy)
			} else {
				t.Setenv(variable, proxy)
			}
			if readSample(t, remote).Private() || used.Swap(0) == 0 {
				t.Error("marked private, or the proxy was passed by")
			}
			t.Setenv("no_proxy", "127.0.0.0/8")
			if readSample(t, remote); used.Load() != 0 {
				t.Error("no_proxy was ignored")
			}
		})
	}
}

func TestAProxyIsNoWayPastTheGuard(t *testing.T) {
	host := newHost(t)
	sampleRepo(host)
	withoutRewrites(t, host)
	proxy, used := newProxy(t, host)
	host.Configure("http.proxy", proxy)
	remote := Remote{URL: "http://forge.test/github.com/o/r", NamedBy: publicList}
	_, err := tryOpen(t, newSession(t, Options{lookup: resolvesTo("127.0.0.1")}), remote, "")
	wantKind(t, err, ErrRefused, "private or local")
	if used.Load() != 0 {
		t.Error("the proxy was asked")
	}
	readSample(t, remote)
}

func TestGitIsOptionalButItsConfigurationIsNot(t *testing.T) {
	host := newHost(t, intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		_, _ = io.WriteString(w, "0032"+absent+" HEAD\n0000")
	}))
	must(t, os.WriteFile(host.GitConfig, []byte("[broken"), 0o600))
	_, err := newSession(t, Options{}).Resolve(t.Context(), Remote{URL: host.URL + "/r"}, "")
	wantKind(t, err, nil, "bad config line")
	t.Setenv("PATH", "")
	if got, err := newSession(t, Options{}).Resolve(t.Context(), Remote{URL: host.URL + "/r"}, ""); got.Commit != absent {
		t.Errorf("%v, %v", got, err)
	}
}

func TestTheWorkingFoldersRepositoryConfiguresNothing(t *testing.T) {
	repo := sampleRepo(newHost(t))
	work := repo.Checkout()
	gittest.Git(t, work, "config", "http.extraHeader", basicHeader)
	t.Chdir(work)
	if readSample(t, Remote{URL: repo.URL}).Private() {
		t.Error("its header was sent")
	}
}

func TestGet(t *testing.T) {
	host := newHost(t, onlyFor("file", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.WriteString(w, r.Header.Get("Accept")+r.Header.Get("Authorization"))
	}))
	host.Configure("http.extraHeader", basicHeader)
	s := newSession(t, Options{PerHost: 1})
	_, err := download(t, s, Remote{URL: host.URL + "/gone"}, nil)
	wantKind(t, err, ErrNotFound, "404")
	if got, err := download(t, s, Remote{URL: host.URL + "/file", NamedBy: publicList}, http.Header{"Accept": {"a/b"}}); got != "a/b" {
		t.Errorf("%q, %v", got, err)
	}
}
