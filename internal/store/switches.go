package store

import (
	"context"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/datadir"
)

// SetEnabled turns a plugin on or off, leaving its files.
func (s *Store) SetEnabled(ctx context.Context, name string, enabled bool) error {
	return s.flip(ctx, name, EnabledWord(enabled), enabled, func(record *datadir.Plugin) bool {
		was := record.IsEnabled()
		record.Enabled = &enabled
		return was != enabled
	})
}

// SetTrusted says whether a plugin's MCP servers and services may run.
func (s *Store) SetTrusted(ctx context.Context, name string, trusted bool) error {
	return s.flip(ctx, name, TrustedWord(trusted), trusted, func(record *datadir.Plugin) bool {
		was := record.Trusted
		record.Trusted = trusted
		if definition, err := define(s.Dir.Plugin(name)); err == nil && trusted && !was {
			s.consentToAll(ctx, definition, true)
		}
		return was != trusted
	})
}

// EnabledWord names a position of the first switch.
func EnabledWord(enabled bool) string {
	if enabled {
		return "enabled"
	}
	return "disabled"
}

// TrustedWord names a position of the second switch.
func TrustedWord(trusted bool) string {
	if trusted {
		return "trusted"
	}
	return "untrusted"
}

func (s *Store) flip(ctx context.Context, name, word string, on bool, set func(*datadir.Plugin) (changed bool)) error {
	return s.transact(ctx, s.Dir.Change, func(tx *transaction) error {
		record, err := tx.find(name)
		if err != nil {
			return err
		}
		if !set(record) {
			tx.report("%s is already %s", name, word)
			return nil
		}
		tx.report("%s %s", name, word)
		if !on {
			tx.builds = afterCommit
		}
		if definition, err := define(tx.folder(name)); err != nil {
			tx.warnf("%s does not load: %v", name, err)
		} else if on {
			tx.reportEffect(*record, definition)
			return tx.admit(ctx, name, definition)
		}
		return nil
	})
}

// Remove uninstalls a plugin. Its settings and data stay, and the ledger remembers whose they are.
func (s *Store) Remove(ctx context.Context, name string) error {
	return s.transact(ctx, s.Dir.Change, func(tx *transaction) error {
		record, err := tx.find(name)
		if err != nil {
			return err
		}
		tx.builds = afterCommit
		tx.report("%s removed", name)
		if estate := tx.estate(name); len(estate) > 0 {
			tx.report("Its settings and data stay: %s", strings.Join(estate, ", "))
		}
		expendable := tx.canBeHadAgain(ctx, installed{*record, tx.Ledger.Plugins[name]})
		tx.State.Delete(name)
		return tx.clear(name, expendable)
	})
}

// canBeHadAgain reports whether a plugin's folder holds just what the cache, or its source folder, has.
// A repository is no such place: it may be gone.
func (s *Store) canBeHadAgain(ctx context.Context, p installed) bool {
	o, err := orderAgain(p, nil)
	if err != nil || !look(s.Dir.Plugin(p.Name)).matches(p.Plugin) {
		return false
	}
	if o.source.Folder == "" {
		return s.Content.Has(p.origin.Tree)
	}
	again, err := s.fromFolder(ctx, o)
	return err == nil && again.digest == p.Digest
}
