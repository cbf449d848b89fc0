package clitest

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// Result is how a command ended. Its checks chain, and a failed one ends the test with all the output.
type Result struct {
	Stdout string
	Stderr string
	Code   int // -1 when a signal ended it
	State  *os.ProcessState

	t    testenv.TB
	line string
}

func (r Result) String() string {
	return fmt.Sprintf("%s\nexit %d\n--- stdout\n%s\n--- stderr\n%s", r.line, r.Code, r.Stdout, r.Stderr)
}

// OK requires success.
func (r Result) OK() Result {
	r.t.Helper()
	return r.Exits(0)
}

// Exits requires an exit code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit %d: %s", code, r)
	}
	return r
}

// Says requires each text in standard output or standard error.
func (r Result) Says(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !r.mentions(text) {
			r.t.Fatalf("want %q: %s", text, r)
		}
	}
	return r
}

// Omits requires that neither output holds any of the texts.
func (r Result) Omits(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if r.mentions(text) {
			r.t.Fatalf("want no %q: %s", text, r)
		}
	}
	return r
}

// JSON decodes standard output, which must hold nothing else.
func (r Result) JSON(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), into); err != nil {
		r.t.Fatalf("%v: %s", err, r)
	}
}

func (r Result) mentions(text string) bool {
	return strings.Contains(r.Stdout, text) || strings.Contains(r.Stderr, text)
}
