package durable

import (
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	must(t, WriteFile(path, []byte(text), 0o600))
}

// planSwap plans to replace root/folder and commit by root/state.
func planSwap(t *testing.T) (root string, b *Batch) {
	t.Helper()
	root = t.TempDir()
	put(t, filepath.Join(root, "folder", "file"), "old")
	put(t, filepath.Join(root, "state"), "old")
	b, err := Begin(filepath.Join(root, "work"))
	must(t, err)
	folder, err := b.Stage()
	must(t, err)
	put(t, filepath.Join(folder, "file"), "new")
	state, err := b.StageFile([]byte("new"), 0o600)
	must(t, err)
	must(t, b.Discard(filepath.Join(root, "folder")))
	must(t, b.Discard(filepath.Join(root, "absent")))
	must(t, b.Move(folder, filepath.Join(root, "folder")))
	must(t, b.Move(state, filepath.Join(root, "state")))
	return root, b
}

// stopBeforeCommit makes every rename but the last: a file cannot replace a folder.
func stopBeforeCommit(t *testing.T, b *Batch) {
	t.Helper()
	b.moves[len(b.moves)-1].To = filepath.Join("..", "folder")
	if b.Commit() == nil {
		t.Fatal("the last rename did not fail")
	}
}

func expectSwap(t *testing.T, root, folder, state string) {
	t.Helper()
	for name, want := range map[string]string{"folder/file": folder, "state": state} {
		if got, err := os.ReadFile(filepath.Join(root, name)); string(got) != want {
			t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
		}
	}
	if entries, _ := os.ReadDir(root); len(entries) != 2 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestBatchCommits(t *testing.T) {
	root, b := planSwap(t)
	must(t, b.Commit())
	must(t, b.Close())
	expectSwap(t, root, "new", "new")
}

func TestAbandonedBatchChangesNothing(t *testing.T) {
	root, b := planSwap(t)
	must(t, b.Close())
	expectSwap(t, root, "old", "old")
}

func TestRecoverTakesBackEvenAfterTheWholeHasMoved(t *testing.T) {
	root, b := planSwap(t)
	stopBeforeCommit(t, b)
	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(root, moved))
	must(t, Recover(filepath.Join(moved, "work")))
	expectSwap(t, moved, "old", "old")
}

func TestRecoverLeavesWhatAnotherProgramPutThere(t *testing.T) {
	root, b := planSwap(t)
	stopBeforeCommit(t, b)
	put(t, filepath.Join(root, "theirs", "file"), "theirs")
	must(t, os.RemoveAll(filepath.Join(root, "folder")))
	must(t, os.Rename(filepath.Join(root, "theirs"), filepath.Join(root, "folder")))
	must(t, Recover(b.work))
	expectSwap(t, root, "theirs", "old")
}

func TestBackupPathIsUnused(t *testing.T) {
	folder := t.TempDir()
	for range 3 {
		must(t, os.Mkdir(BackupPath(folder, "a"), 0o700))
	}
}
