package gitconfig

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

func configOf(lines ...string) *Config {
	for i := range lines {
		lines[i] = strings.Replace(lines[i], "=", "\n", 1)
	}
	return parse(strings.Join(lines, "\x00"))
}

func urlOf(text string) *url.URL {
	u, _ := url.Parse(text)
	return u
}

func TestURLsMatchAsInGit(t *testing.T) {
	scopes := []string{
		"https://a.test/x/y", "https://me@a.test", "https://a.test/x/", "https://a.test", "https://*.test", "",
		"https://a.test:8443", "http://a.test", "https://B.test:443/x",
	}
	file := filepath.Join(t.TempDir(), "config")
	var lines []string
	for _, scope := range scopes {
		key := strings.Replace("http."+scope+".useragent", "..", ".", 1)
		gittest.Git(t, filepath.Dir(file), "config", "--file", file, key, "for "+scope+".")
		lines = append(lines, key+"=for "+scope+".")
	}
	c := configOf(lines...)
	for address := range strings.FieldsSeq(`https://a.test/r https://a.test/x https://a.test/xy https://a.test/x/y/z https://me@a.test/r https://me@a.test/x
		https://a.test/x/../r https://a.test:8443/x http://a.test/x https://b.test/x/r https://b.test/r https://c.b.test/r https://a.test.other/r`) {
		want := gittest.Git(t, filepath.Dir(file), "config", "--file", file, "--get-urlmatch", "http.useragent", address)
		if got, _ := c.httpValue(urlOf(address), "useragent"); got != want {
			t.Errorf("%s takes the setting %q, in git %q", address, got, want)
		}
	}
}

func TestRewrite(t *testing.T) {
	c := configOf("url.http://m.test:81/.insteadof=https://", "url.git@g.test:.insteadof=https://g.test/", "url.https://p.test/.pushinsteadof=x:", "url.https://.insteadof=git://")
	for address, want := range map[string]string{"https://a.test/r": "http://m.test:81/a.test/r", "https://g.test/r": "git@g.test:r", "x:r": "x:r"} {
		if got, _ := c.Rewrite(address); got != want {
			t.Errorf("%s became %s", address, got)
		}
	}
	if !slices.Equal(c.Hosts(), []string{"m.test:81", "g.test:22"}) {
		t.Errorf("hosts: %v", c.Hosts())
	}
}

func TestAnEmptyHeaderClearsThoseBeforeIt(t *testing.T) {
	c := configOf("http.extraheader=A: 1", "http.https://a.test.extraheader=", "http.https://a.test.extraheader=B: 2")
	if got := c.ExtraHeaders(urlOf("https://a.test/r"), true); len(got) != 1 || got.Get("B") != "2" {
		t.Error(got)
	}
}

func TestNoProxy(t *testing.T) {
	for host, want := range map[string]bool{"a.test": true, "x.a.test": true, "xa.test": false, "b.test": true, "10.1.2.3": true, "11.1.2.3": false, "::1": true} {
		if bypasses("A.test, .b.test,10.0.0.0/8,::1", host) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}

const netrc = "\ufeff# machine a.test login no password no\r\nmachine a.test\r\n  login me\r\n  password \"a \\\"b\"\r\n" +
	"macdef init\r\nmachine b.test login no password no\r\n\r\nmachine A.test login you password machine\ndefault login any password x"

func TestNetrc(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	if err := os.WriteFile(expandHome("~/.netrc"), []byte(netrc), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		address string
		chosen  bool
		want    string
	}{
		{"https://a.test", false, "me:a%20%22b"}, {"https://you@a.test", false, "you:machine"}, {"http://a.test", false, ""},
		{"https://b.test", false, ""}, {"https://b.test", true, "any:x"},
	} {
		if got := Netrc(urlOf(c.address), c.chosen).String(); got != c.want {
			t.Errorf("%v: %s", c, got)
		}
	}
}

func FuzzNetrc(f *testing.F) {
	f.Add(netrc)
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range parseNetrc(text) {
			if m.isDefault && m.name != "" {
				t.Errorf("the default is named %q", m.name)
			}
		}
	})
}
