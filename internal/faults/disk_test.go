package faults

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// unshared runs a command in a user namespace of its own.
func (w *world) unshared(flags []string, command ...string) clitest.Result {
	w.t.Helper()
	unshare := clitest.Program(w.t, "unshare")
	if probe := w.Run(unshare, append(flags, "true")...); probe.Code != 0 {
		w.t.Skipf("needs user namespaces: %s", probe.Stderr)
	}
	return w.Run(unshare, append(flags, command...)...)
}

// onSmallDisk runs a command with FOLDER on a file system that has FREE bytes left.
const onSmallDisk = `set -e
folder=$1 free=$2
shift 2
mv "$folder" "$folder.real"
mkdir "$folder"
mount -t tmpfs tmpfs "$folder"
cp -a "$folder.real/." "$folder"
mount -o remount,size=$(($(df -B1 --output=used "$folder" | tail -n 1) + free)) "$folder"
code=0
"$@" || code=$?
rm -rf "$folder.real"
cp -a "$folder" "$folder.real"
umount "$folder"
rmdir "$folder"
mv "$folder.real" "$folder"
exit $code`

func (w *world) withFree(pages int, program string, args ...string) clitest.Result {
	w.t.Helper()
	command := []string{"sh", "-c", onSmallDisk, "sh", w.DataDir, fmt.Sprint(pages * os.Getpagesize()), clitest.Binary(w.t, program)}
	return w.unshared([]string{"--map-root-user", "--mount"}, append(command, args...)...).Omits("panic", "mount:")
}

// freePages begins with none, and stays mostly under what a refresh needs.
func freePages(random *rand.Rand, round int) int {
	if round == 1 {
		return 0
	}
	return random.IntN(1 << random.IntN(8))
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	w, random := newWorld(t), seeded(t)
	w.crawl().OK()
	for old := 1; old <= rounds(3, 40); old++ {
		w.publish(old + 1)
		free := freePages(random, old)
		when := fmt.Sprintf("with %d pages free", free)
		if crawl := w.withFree(free, clitest.Index, w.crawlArgs()...); crawl.Code == 0 && free > 0 {
			w.expect(when, w.cached(), everything(version(old+1)))
		} else {
			crawl.Exits(2).Says("disk")
		}
		w.expectOldOrNew(when, w.cached(), old)
		w.expectOldOrNew(when, listed(w.withFree(free, clitest.Iva, availableArgs()...)), old)
		w.expect("with room again", listed(w.available()), everything(version(old+1)))
	}
}

// unprivileged runs a command that file modes bind, which they do not for root.
func (w *world) unprivileged(program string, args ...string) clitest.Result {
	w.t.Helper()
	if os.Geteuid() != 0 {
		return w.Run(program, args...)
	}
	return w.unshared([]string{"--map-user=1000"}, append([]string{clitest.Binary(w.t, program)}, args...)...)
}

func TestAReadOnlyDataFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.available().OK()
	w.publish(2)
	w.Run("chmod", "-R", "a-w", w.DataDir).OK()
	defer func() { w.Run("chmod", "-R", "u+w", w.DataDir).OK() }()
	w.expect("online", listed(w.unprivileged(clitest.Iva, availableArgs()...).Says("cannot be")), everything("1.0.0 stale"))
	w.unprivileged(clitest.Iva, "plugin", "info", "near", "--offline").OK().Says("1.0.0")
	w.unprivileged(clitest.Iva, "plugin", "marketplace", "remove", bystander).Exits(1).Says("permission denied")
	w.unprivileged(clitest.Index, w.crawlArgs()...).Exits(2).Says("cannot be written")
	w.Run("chmod", "-R", "u+w", w.DataDir).OK()
	w.expect("once it can be written", listed(w.available()), everything("2.0.0"))
}

func TestADamagedDatabase(t *testing.T) {
	t.Parallel()
	const sector = 512
	for name, damage := range map[string]func(*rand.Rand, []byte) []byte{
		"truncated": func(random *rand.Rand, data []byte) []byte { return data[:random.IntN(len(data))] },
		"scribbled": func(random *rand.Rand, data []byte) []byte {
			hit := data[sector*random.IntN(len(data)/sector):]
			for i := range min(len(hit), sector<<random.IntN(5)) {
				hit[i] = byte(random.Uint32())
			}
			return data
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, random := newWorld(t), seeded(t)
			w.crawl().OK()
			whole, err := os.ReadFile(w.db)
			testenv.Must(t, err)
			for round := range rounds(4, 200) {
				when := fmt.Sprint("round ", round)
				testenv.Must(t, os.RemoveAll(filepath.Dir(w.db)))
				testenv.Must(t, os.Mkdir(filepath.Dir(w.db), 0o700))
				testenv.Must(t, os.WriteFile(w.db, damage(random, append([]byte{}, whole...)), 0o600))
				switch round % 3 {
				case 0:
					w.expectOfflineTruth(when)
				case 1:
					w.crawl().OK().Says("2 lists, 3 entries")
				}
				w.expect(when, listed(w.available()), everything("1.0.0"))
			}
		})
	}
}

func TestAServerRefillsALostCache(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server := w.Start(clitest.Index, "serve", "--listen", "127.0.0.1:0", "--every", "10000h", "--db", w.db, list, bystander)
	address := server.WaitFor(`(http://127\.0\.0\.1:\d+)`)
	server.WaitFor("all lists refreshed")
	testenv.Must(t, os.Remove(w.db))
	w.Iva("plugin", "list", "--available", "--index-url", address, "--data-dir", ownerFiles.Write(t)).OK()
	server.WaitFor(`(?s)reading all lists again.*list read.*list read`)
	w.expect("refilled", w.cached(), everything("1.0.0"))
}

// expectOfflineTruth allows "could not check", but no other answer than the first release.
func (w *world) expectOfflineTruth(when string) {
	w.t.Helper()
	if offline := w.available("--offline").Omits("panic"); offline.Code != 2 {
		w.expect(when+", offline", listed(offline), everything("1.0.0 stale"))
	}
}

// Go does not let a test move its clock, so the data is dated as if the clock had been elsewhere.
func TestAClockThatJumped(t *testing.T) {
	t.Parallel()
	for name, then := range map[string]time.Time{"back": time.Now().AddDate(30, 0, 0), "forward": time.Unix(1, 0)} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.available().OK()
			w.redate(then)
			w.expect("offline", listed(w.available("--offline")), everything("1.0.0 stale"))
			w.repo(bystander).Commit(filesOf(bystander, 2))
			started, result := time.Now(), w.available()
			w.expect("online", listed(result), shown{"near": "1.0.0", "far": "1.0.0", "calm": "2.0.0"})
			var listing struct{ Marketplaces []cache.Marketplace }
			result.JSON(&listing)
			for _, m := range listing.Marketplaces {
				if m.CheckedAt.Before(started.Truncate(time.Second)) || m.CheckedAt.After(time.Now()) {
					t.Errorf("%s was checked at %v", m.Source, m.CheckedAt)
				}
			}
		})
	}
}

func (w *world) redate(then time.Time) {
	ctx := w.t.Context()
	w.withCache(func(db *cache.DB) {
		lists, err := db.Marketplaces(ctx, cache.Scope{})
		testenv.Must(w.t, err)
		for _, m := range lists {
			snapshot, err := db.Snapshot(ctx, m.ID)
			testenv.Must(w.t, err)
			snapshot.CheckedAt = then
			testenv.Must(w.t, db.Remove(ctx, m.Key))
			testenv.Must(w.t, db.Replace(ctx, snapshot))
		}
	})
	testenv.Must(w.t, filepath.WalkDir(w.DataDir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Chtimes(path, then, then)
	}))
}
