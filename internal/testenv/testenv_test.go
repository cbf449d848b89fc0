package testenv

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type ending struct {
	TB
	how string
}

func (e *ending) Fatalf(string, ...any) { e.how = "failed" }
func (e *ending) Skipf(string, ...any)  { e.how = "skipped" }

func TestMissingDataSkipsUnlessRequired(t *testing.T) {
	for required, want := range map[string]string{"": "skipped", "1": "failed"} {
		t.Setenv("REQUIRE_TEST_TOOLS", required)
		test := &ending{TB: t}
		if Shared(test, "no such data"); test.how != want {
			t.Errorf("with REQUIRE_TEST_TOOLS=%s the test %s", required, test.how)
		}
	}
}

func TestRootSurvivesAChangeOfFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := os.Stat(filepath.Join(Root(t), "internal", "testenv")); err != nil {
		t.Error(err)
	}
}

func TestCachedPreparesOneAtATime(t *testing.T) {
	var inside atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			Cached(t, "lock-test", func(string) {
				if inside.Add(1) > 1 {
					t.Error("two at once")
				}
				time.Sleep(5 * time.Millisecond)
				inside.Add(-1)
			})
		})
	}
	group.Wait()
}
