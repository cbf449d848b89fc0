package clitest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// Systemctl stands in for the user's systemd. It records calls and which units are active, and runs nothing.
type Systemctl struct {
	// Folder holds the program; put it first on PATH.
	Folder string

	t testenv.TB
}

const systemctlScript = `#!/bin/sh
cd "${0%/*}" && [ "$1" = --user ] || exit 64
shift
for unit; do :; done
case $1 in show | is-active) ;; *) echo "$*" >>calls ;; esac
[ -e "refuse-$1" ] || [ -e "refuse-$1 $unit" ] && { echo refused; exit 1; }
case $1 in
is-active) [ -e "$unit.active" ] ;;
restart) : >"$unit.active" ;;
stop | disable) rm -f "$unit.active" ;;
esac
`

// NewSystemctl writes the stand-in.
func NewSystemctl(t testenv.TB) *Systemctl {
	s := &Systemctl{Folder: t.TempDir(), t: t}
	testenv.Must(t, os.WriteFile(filepath.Join(s.Folder, "systemctl"), []byte(systemctlScript), 0o755))
	return s
}

// Expect requires exactly these calls, queries aside, since the last time.
func (s *Systemctl) Expect(want ...string) {
	s.t.Helper()
	if got := s.Calls(); !slices.Equal(got, want) {
		s.t.Fatalf("systemctl was called with %q, want %q", got, want)
	}
}

// Calls returns and forgets the calls so far, queries aside.
func (s *Systemctl) Calls() []string {
	path := filepath.Join(s.Folder, "calls")
	text, _ := os.ReadFile(path) // absent without calls
	testenv.Must(s.t, os.RemoveAll(path))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// Refuse fails a verb, or "verb unit", until the returned function is called.
func (s *Systemctl) Refuse(call string) (allow func()) {
	path := filepath.Join(s.Folder, "refuse-"+call)
	testenv.Must(s.t, os.WriteFile(path, nil, 0o644))
	return func() { testenv.Must(s.t, os.Remove(path)) }
}

// Crash makes a unit inactive.
func (s *Systemctl) Crash(unit string) {
	testenv.Must(s.t, os.Remove(filepath.Join(s.Folder, unit+".active")))
}
