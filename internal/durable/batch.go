package durable

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

const (
	journalFile    = "journal.json"
	journalVersion = 1
)

// Batch is a series of renames that happen all or not at all. New content is
// staged in a work folder, which must be on the same file system as every target.
//
// The last rename commits, and only it may overwrite a file. Until then a journal
// in the work folder lets [Recover] take the others back. The caller holds a lock
// from Begin to Close.
type Batch struct {
	work   string
	moves  []move
	staged int
}

type journal struct {
	Version int    `json:"version"`
	Moves   []move `json:"moves"`
}

// move has paths relative to the work folder, so that the whole can be relocated.
type move struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Inode tells what we moved from what another program has put there since.
	Inode uint64 `json:"inode"`
	// NewParent is set when the folder above To has to be made.
	NewParent bool `json:"new_parent,omitempty"`
}

// Begin recovers the batch that a kill may have left in work, and starts a new one.
func Begin(work string) (*Batch, error) {
	return &Batch{work: work}, Recover(work)
}

// Stage returns a path in the work folder at which nothing is yet.
func (b *Batch) Stage() (string, error) {
	b.staged++
	return filepath.Join(b.work, strconv.Itoa(b.staged)), os.MkdirAll(b.work, 0o750)
}

// StageFile stages a file that is on disk when the call returns.
func (b *Batch) StageFile(data []byte, perm fs.FileMode) (string, error) {
	path, err := b.Stage()
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return path, errors.Join(err, file.Sync(), file.Close())
}

// Move plans a rename; Commit creates the folders above to. If nothing is at from, it plans nothing.
func (b *Batch) Move(from, to string) error {
	inode, err := inodeOf(from)
	if inode == 0 {
		return err
	}
	relativeFrom, errFrom := filepath.Rel(b.work, from)
	relativeTo, errTo := filepath.Rel(b.work, to)
	parent, errParent := inodeOf(filepath.Dir(to))
	b.moves = append(b.moves, move{From: relativeFrom, To: relativeTo, Inode: inode, NewParent: parent == 0})
	return errors.Join(errFrom, errTo, errParent)
}

// Takes reports whether the batch plans to move what is at path.
func (b *Batch) Takes(path string) bool {
	from, err := filepath.Rel(b.work, path)
	return err == nil && slices.ContainsFunc(b.moves, func(m move) bool { return m.From == from })
}

// Discard plans to delete whatever is at path.
func (b *Batch) Discard(path string) error {
	bin, err := b.Stage()
	if err != nil {
		return err
	}
	return b.Move(path, bin)
}

// Empty reports whether nothing is planned.
func (b *Batch) Empty() bool { return len(b.moves) == 0 }

// Commit makes the planned renames. After an error, Close takes back those that were made.
func (b *Batch) Commit() error {
	if b.Empty() {
		return nil
	}
	text, err := json.Marshal(journal{Version: journalVersion, Moves: b.moves})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.work, 0o750); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(b.work, journalFile), text, 0o600); err != nil {
		return err
	}
	var folder string
	for _, m := range b.moves {
		to := filepath.Join(b.work, m.To)
		folder = filepath.Dir(to)
		if err := os.MkdirAll(folder, 0o750); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(b.work, m.From), to); err != nil {
			return err
		}
	}
	// The change has been made, so a failure here must not be reported as if it had not.
	_ = SyncFolder(folder)
	return nil
}

// Close takes back a batch that did not commit, and removes the work folder.
func (b *Batch) Close() error { return Recover(b.work) }

// Recover leaves all of the batch in work done, or none of it, and removes that
// folder. It may itself be killed and run again.
func Recover(work string) error {
	if _, err := os.Lstat(work); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	moves, err := uncommitted(work)
	if err != nil {
		return err
	}
	for _, m := range slices.Backward(moves) {
		if err := m.undo(work); err != nil {
			return fmt.Errorf("an unfinished change could not be taken back: %w", err)
		}
		if m.NewParent {
			_ = os.Remove(filepath.Dir(filepath.Join(work, m.To))) // only an empty one goes
		}
	}
	// The journal goes first: it must not be read against a half-removed folder.
	if err := os.Remove(filepath.Join(work, journalFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return removeAll(work)
}

func uncommitted(work string) ([]move, error) {
	text, err := os.ReadFile(filepath.Join(work, journalFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var j journal
	if json.Unmarshal(text, &j) != nil || len(j.Moves) == 0 {
		return nil, nil // nothing is renamed before the journal is whole
	}
	if j.Version != journalVersion {
		return nil, fmt.Errorf("%s holds an unfinished change by a newer version of this program", work)
	}
	if waiting, err := inodeOf(filepath.Join(work, j.Moves[len(j.Moves)-1].From)); waiting == 0 {
		return nil, err
	}
	return j.Moves, nil
}

func (m move) undo(work string) error {
	from, to := filepath.Join(work, m.From), filepath.Join(work, m.To)
	atFrom, errFrom := inodeOf(from)
	atTo, errTo := inodeOf(to)
	if err := errors.Join(errFrom, errTo); err != nil || atFrom != 0 || atTo == 0 {
		return err
	}
	// What is in the work folder is ours even if a copy of the whole has renumbered it.
	if atTo != m.Inode && !filepath.IsLocal(m.To) {
		return nil
	}
	return os.Rename(to, from)
}

// inodeOf is zero when nothing is at path.
func inodeOf(path string) (uint64, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return max(info.Sys().(*syscall.Stat_t).Ino, 1), nil
}

// removeAll also removes folders that were made read-only.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	// Whatever still stands in the way, the second try reports.
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// BackupPath returns an unused path in folder for a backup of name, which tells when it was made.
func BackupPath(folder, name string) string {
	base := filepath.Join(folder, name+"-"+time.Now().UTC().Format("20060102-150405"))
	path := base
	for n := 2; ; n++ {
		if inode, _ := inodeOf(path); inode == 0 {
			return path
		}
		path = base + "-" + strconv.Itoa(n)
	}
}
