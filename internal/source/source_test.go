package source

import (
	"path/filepath"
	"strings"
	"testing"
)

const sha = "0123456789abcdef0123456789abcdef01234567"

func mustParse(t *testing.T, text string) Source {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

var valid = []struct{ text, url, dir, ref, shown string }{
	{"o/r", "https://github.com/o/r.git", "", "", "o/r"},
	{"\ufeff o/r.git/\r\n", "https://github.com/o/r.git", "", "", "o/r.git"},
	{"o/r/a/./b/@feature/x", "https://github.com/o/r.git", "a/b", "feature/x", "o/r/a/b@feature/x"},
	{"o/r@pkg@1.0", "https://github.com/o/r.git", "", "pkg@1.0", "o/r@pkg@1.0"},
	{"https://h.test/g/s/r.git//a@v1", "https://h.test/g/s/r.git", "a", "v1", "https://h.test/g/s/r.git//a@v1"},
	{"https://me:p@ss@h.test:8443/r/@v1", "https://me:p@ss@h.test:8443/r", "", "v1", "https://h.test:8443/r@v1"},
	{"ssh://git@h.test:2222/r@v1", "ssh://git@h.test:2222/r", "", "v1", "ssh://git@h.test:2222/r@v1"},
	{"git@h.test:o/r.git//a@v1", "git@h.test:o/r.git", "a", "v1", "git@h.test:o/r.git//a@v1"},
	{"git@[::1]:r", "git@[::1]:r", "", "", "git@[::1]:r"},
	{"work:o/r", "work:o/r", "", "", "work:o/r"},
	{"file:///srv/r//a@" + sha, "file:///srv/r", "a", sha, "file:///srv/r//a@" + sha},
}

func TestParse(t *testing.T) {
	for _, c := range valid {
		s := mustParse(t, c.text)
		if s.URL != c.url || s.Dir != c.dir || s.Ref != c.ref || s.String() != c.shown || s.Local() != strings.HasPrefix(c.url, "file:") {
			t.Errorf("%q: %#v, shown as %s", c.text, s, s)
		}
	}
}

func TestFoldersAreAbsolute(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", "/home/me")
	for text, want := range map[string]string{
		".": dir, "./a@b/": dir + "/a@b", "..": filepath.Dir(dir), "~": "/home/me", "~/a": "/home/me/a", "/a//b": "/a/b",
	} {
		if s := mustParse(t, text); s != (Source{Folder: want}) || !s.Local() || s.String() != want {
			t.Errorf("%q: %#v, want %s", text, s, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"": "write ./folder", "name": "write ./folder", "-o/r": "write ./folder", "o/..": "write ./folder",
		"o/r/../x": "leaves", "o/r@": "follows @", "o/r@--x": "follows @", "o/r@a..b": "follows @",
		"o/r\x1b[2J": "control", "github.com/o/r": "https://", "https:/h.test/r": "https://",
		"ext::sh -c id": "only https", "ftp://h.test/r": "only https", "https://h.test/r#v1": "follows @",
		"ssh://-oProxyCommand=x/r": "host", "-oProxyCommand=x@h:r": "user", "git@h:-r": "malformed",
		"file://other/r": "file:///", "git@h.test:": "no repository",
		"https://github.com/o/r/tree/main/a/b": "o/r/a/b@main",
		"https://me:hunter2/x@h.test/r":        "malformed",
		"me:hunter2@h.test:r":                  "follows @",
		"o/" + strings.Repeat("r", MaxLength):  "at most",
	} {
		_, err := Parse(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: %v, want %q", text, err, want)
		}
	}
}

func TestKeyTellsSourcesApart(t *testing.T) {
	owners := map[string]int{}
	for i, spellings := range [][]string{
		{"o/r", "O/R.git", "o/r@HEAD", "https://GitHub.com/o/r/", "https://t@github.com:443/o/r.git", "git@github.com:o/r", "ssh://git@github.com/o/r/.git"},
		{"o/r/a", "https://github.com/o/r//a/"},
		{"o/r/A"}, {"o/r@v1"},
		{"o/r@" + sha, "o/r@" + strings.ToUpper(sha)},
		{"https://h.test/o/r"}, {"https://h.test/O/r"}, {"https://h.test:8443/o/r"}, {"https://h.test/o/r/a"}, {"https://h.test/o/r//a"},
		{"/srv/r", "file:///srv/r/", "/srv/r/.git"}, {"/srv/r.git"},
	} {
		key := mustParse(t, spellings[0]).Key()
		if other, taken := owners[key]; taken {
			t.Errorf("groups %d and %d share %s", other, i, key)
		}
		owners[key] = i
		for _, text := range spellings {
			if got := mustParse(t, text).Key(); got != key {
				t.Errorf("%s has key %s, want %s", text, got, key)
			}
		}
	}
	if got := RepoKey("O/r"); got != "github.com/o/r" {
		t.Errorf("shorthand has key %s", got)
	}
}

func TestAtParsesBack(t *testing.T) {
	for _, text := range []string{"o/r/x@y", "git@h.test:r", "https://h.test/r/", "/srv/my list@2", "file:///srv/r"} {
		for _, dir := range []string{"", ".", "./a/b/", "@scope/a b", "50%", "%40"} {
			for _, ref := range []string{"", "a/b", sha} {
				want := mustParse(t, text).At(dir, ref)
				if got := mustParse(t, want.String()); got != want {
					t.Errorf("%s parses to %#v, want %#v", want, got, want)
				}
			}
		}
	}
	if got := RepoKey(mustParse(t, "/srv/a b@2").At("", sha).URL); got != "/srv/a b@2" {
		t.Errorf("a pinned folder has key %s", got)
	}
}

func TestSlug(t *testing.T) {
	if got := Slug("smixs/iva-plugins"); got != "smixs-iva-plugins-f21b09cf" {
		t.Error(got)
	}
	if got := Slug("../a...b/" + strings.Repeat("x", 60)); !strings.HasPrefix(got, "a.b-x") || len(got) != 49 {
		t.Error(got)
	}
	if Slug("https://me:pw@h.test/r") != Slug("https://h.test/r") {
		t.Error("credentials change the slug")
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://me:pw@h/r": to http://token@g/x`: `Get "https://h/r": to http://g/x`,
		"https://me:p/w@h/r@v1":                        "https://h/r@v1",
		"ssh://git:pw@h/r":                             "ssh://git@h/r",
		"https://h/a.zip?v=1&access_token=abc x":       "https://h/a.zip?v=1&access_token=REDACTED x",
		"https://h:8443/r@v1 git@h:r http://[::1]/r@x": "https://h:8443/r@v1 git@h:r http://[::1]/r@x",
	} {
		if got := Redact(text); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range valid {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		// Space that ends a folder's name does not survive being typed.
		if shown := s.String(); err != nil || shown != strings.TrimSpace(shown) || len(shown) > MaxLength {
			return
		}
		again := mustParse(t, s.String())
		if again.Key() != s.Key() || again.String() != s.String() {
			t.Errorf("%#v came back as %#v", s, again)
		}
		if e, _ := ParseEndpoint(again.URL); e.User != nil && e.Scheme != SSH {
			t.Errorf("%s keeps its credentials", s)
		}
	})
}
