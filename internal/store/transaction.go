package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/marketplace-index/marketplace-index/internal/agentbuild"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

// transaction is one change to the installed plugins. Until it commits, nothing has moved.
type transaction struct {
	*Store
	*datadir.Change
	// staged holds, by name, the folders that the commit will put in place.
	staged map[string]string
	// done are the lines to say once it has.
	done []string

	builds     timing
	buildIsDue bool
	// version is the one to switch to after the commit, if any.
	version *agentbuild.Version
}

// opening is how a transaction gets its state: [datadir.Dir.Change], or [datadir.Dir.Repair].
type opening func(context.Context, func(string), func(*datadir.Change) error) error

// transact is the way of every command that changes a plugin. An error from edit abandons the change.
func (s *Store) transact(ctx context.Context, open opening, edit func(*transaction) error) error {
	tx := &transaction{Store: s, builds: beforeCommit, staged: map[string]string{}}
	return open(ctx, s.options.Warn, func(change *datadir.Change) error {
		tx.Change = change
		change.Committed = func() { tx.takeEffect(ctx) }
		before := tx.State.Installed()
		if err := edit(tx); err != nil {
			return err
		}
		if err := tx.givePorts(ctx); err != nil {
			return err
		}
		return tx.planBuild(ctx, before)
	})
}

func (tx *transaction) takeEffect(ctx context.Context) {
	for name := range tx.staged {
		if err := os.MkdirAll(tx.Dir.PluginData(name), 0o700); err != nil {
			tx.warnf("%s has no data folder yet: %v", name, err)
		}
	}
	tx.sayAll(tx.done)
	// An interrupt must not leave an untrusted plugin running.
	tx.unitsErr = tx.reconcile(context.WithoutCancel(ctx), tx.State)
	tx.agentErr = errors.Join(tx.agentErr, tx.switchVersion(ctx))
}

func (tx *transaction) report(format string, args ...any) {
	tx.done = append(tx.done, fmt.Sprintf(format, args...))
}

// folder is where a plugin's files are, as the transaction will leave them.
func (tx *transaction) folder(name string) string {
	if staged, found := tx.staged[name]; found {
		return staged
	}
	return tx.Dir.Plugin(name)
}

func (tx *transaction) find(name string) (*datadir.Plugin, error) {
	if record := tx.State.Find(name); record != nil {
		return record, nil
	}
	return nil, errNotInstalled(name)
}

// recheck returns the record that was read before the lock, unless another command has replaced it since.
func (tx *transaction) recheck(was installed) (datadir.Plugin, error) {
	now := tx.State.Find(was.Name)
	if now == nil || now.Source != was.Source || now.SHA != was.SHA || now.Digest != was.Digest {
		return was.Plugin, errors.New("another command has just changed it; try again")
	}
	return *now, nil
}

// place stages a parcel as the plugin of this record, whose folder is absent or has been cleared.
func (tx *transaction) place(ctx context.Context, record datadir.Plugin, p *parcel) error {
	staged, err := tx.Files.Stage()
	if err != nil {
		return err
	}
	if err := tree.Copy(staged, p.files, plugin.Limits); err != nil {
		return err
	}
	tx.staged[record.Name] = staged
	record = p.into(record)
	tx.State.Put(record)
	tx.Ledger.Plugins[record.Name] = p.origin(record)
	if err := tx.admit(ctx, record.Name, p.definition); err != nil {
		return err
	}
	return tx.Files.Move(staged, tx.Dir.Plugin(record.Name))
}

// clear takes a plugin's folder away: to the backups, unless it is expendable.
// A checkout made by Iva's own CLI never is, since it may hold commits.
func (tx *transaction) clear(name string, expendable bool) error {
	folder := tx.Dir.Plugin(name)
	if !exists(folder) || expendable && !exists(filepath.Join(folder, ".git")) {
		return tx.Files.Discard(folder)
	}
	backup := durable.BackupPath(tx.Dir.Backups(), name)
	tx.report("The old folder of %s is kept in %s", name, backup)
	return tx.Files.Move(folder, backup)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
