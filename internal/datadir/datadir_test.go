package datadir_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

func quiet(string) {}

func addList(t *testing.T, dir datadir.Dir, source string) error {
	return dir.Change(t.Context(), quiet, func(change *datadir.Change) error {
		change.State.Marketplaces = append(change.State.Marketplaces, source)
		return nil
	})
}

func TestLocate(t *testing.T) {
	for name, c := range map[string]struct {
		home           gittest.Files
		variable, want string
	}{
		"no Iva":                  {want: ".local/share/iva"},
		"a folder that is no Iva": {home: gittest.Files{"iva/notes.txt": ""}, want: ".local/share/iva"},
		"Iva's default":           {home: gittest.Files{"iva/active.json": "{}"}, want: "iva/data"},
		"Iva's .env":              {home: gittest.Files{"iva/.env": "\ufeffstray line\r\nexport ASSISTANT_DATA_DIR=\"my data\" # here\r\n"}, want: "iva/my data"},
		"the environment wins":    {home: gittest.Files{"iva/.env": "ASSISTANT_DATA_DIR=a"}, variable: "../b", want: "b"},
	} {
		t.Run(name, func(t *testing.T) {
			home := c.home.Write(t)
			t.Setenv("HOME", home)
			t.Setenv("XDG_DATA_HOME", "")
			t.Setenv("ASSISTANT_DATA_DIR", c.variable)
			if got, err := datadir.Locate(""); string(got) != filepath.Join(home, c.want) {
				t.Errorf("got %s, %v; want ~/%s", got, err, c.want)
			}
		})
	}
}

func TestRewriteKeepsUnknownKeysAndSortsPlugins(t *testing.T) {
	dir := datadir.Dir(gittest.Files{"custom/plugins.json": `{"later": [1e400], "plugins": [
		{"name": "b", "note": "mine", "mcp": {"s": {"port": 8730, "tls": true}}}, {"name": "a", "enabled": false}]}`}.Write(t))
	if err := addList(t, dir, "a/b"); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(dir.StateFile())
	rest := string(text)
	for _, want := range []string{`"a/b"`, `"name": "a"`, `"enabled": false`, `"name": "b"`, `"tls": true`, `"note": "mine"`, "1e400"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%s is missing or out of order in %s", want, text)
		}
	}
}

func TestDamagedStateIsNeverOverwritten(t *testing.T) {
	for _, damaged := range []string{"", `{"plugins": [`, `[]`, `{"marketplaces": "a/b"}`, `{"plugins": [], "plugins": []}`} {
		dir := datadir.Dir(gittest.Files{"custom/plugins.json": damaged}.Write(t))
		err := addList(t, dir, "a/b")
		if text, _ := os.ReadFile(dir.StateFile()); !errors.Is(err, datadir.ErrDamagedState) || string(text) != damaged {
			t.Errorf("%q: %v, and the file is now %q", damaged, err, text)
		}
	}
}

func TestChangesAtOnceLoseNothing(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() {
			if err := addList(t, dir, fmt.Sprint("a/", i)); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	state, err := dir.ReadState()
	if entries, _ := os.ReadDir(string(dir)); err != nil || len(state.Marketplaces) != 20 || len(entries) != 1 {
		t.Errorf("state %+v, %v; the folder holds %v", state, err, entries)
	}
}

func TestIvasLock(t *testing.T) {
	ended := exec.Command("true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	owner := func(pid int) string { return fmt.Sprintf(`{"pid": %d, "startedAt": "2027-01-02T07:28:50.429Z"}`, pid) }
	for name, c := range map[string]struct {
		owner   string
		age     time.Duration
		refusal string
	}{
		"living owner":  {owner(os.Getppid()), 2 * time.Hour, fmt.Sprint("pid ", os.Getppid())},
		"dead owner":    {owner(ended.Process.Pid), 0, ""},
		"no owner, new": {"{", 59 * time.Minute, "left no name"},
		"no owner, old": {"{", 61 * time.Minute, ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := gittest.Files{"update.lock/owner.json": c.owner}.Write(t)
			if err := os.Chtimes(filepath.Join(dir, "update.lock"), time.Time{}, time.Now().Add(-c.age)); err != nil {
				t.Fatal(err)
			}
			err := addList(t, datadir.Dir(dir), "a/b")
			if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v, want %q", err, c.refusal)
			}
			if _, err := os.Stat(filepath.Join(dir, "update.lock")); (err == nil) != (c.refusal != "") {
				t.Errorf("the lock afterwards: %v", err)
			}
		})
	}
}
