package durable_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

func TestWriteFileReplacesAndLeavesNothingElse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	for _, text := range []string{"a longer first text", "second"} {
		if err := durable.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(path); string(got) != text {
			t.Errorf("read %q, want %q", got, text)
		}
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	if info, _ := os.Stat(path); len(entries) != 1 || info.Mode() != 0o600 {
		t.Errorf("the folder holds %v, with mode %v", entries, info.Mode())
	}
}

func TestFailedWriteCleansUp(t *testing.T) {
	folder := t.TempDir()
	taken := filepath.Join(folder, "taken")
	if err := os.Mkdir(taken, 0o700); err != nil {
		t.Fatal(err)
	}
	err := durable.WriteFile(taken, nil, 0o600)
	if entries, _ := os.ReadDir(folder); err == nil || len(entries) != 1 {
		t.Errorf("error %v, and the folder holds %v", err, entries)
	}
}

func TestReadTextTakesWhatEditorsSave(t *testing.T) {
	for _, saved := range []string{"é", "\xef\xbb\xbfé", "\xff\xfe\xe9\x00", "\xfe\xff\x00\xe9"} {
		path := filepath.Join(t.TempDir(), "file")
		if err := durable.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := durable.ReadText(path); string(got) != "é" {
			t.Errorf("%q read as %q, %v", saved, got, err)
		}
	}
}

func TestLockExcludesUntilClosed(t *testing.T) {
	folder := t.TempDir()
	first, err := durable.TryLock(folder)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := durable.TryLock(folder); !errors.Is(err, durable.ErrLocked) {
		t.Fatalf("second lock: %v", err)
	}
	first.Close()
	second, err := durable.TryLock(folder)
	if err != nil {
		t.Fatal(err)
	}
	second.Close()
}
