package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/durable"
)

// estate returns the settings and data that a name has, which outlive its plugin.
func (s *Store) estate(name string) []string {
	var paths []string
	for _, path := range []string{s.Dir.ConfigFile(name), s.Dir.EnvFile(name)} {
		if exists(path) {
			paths = append(paths, path)
		}
	}
	if entries, _ := os.ReadDir(s.Dir.PluginData(name)); len(entries) > 0 {
		paths = append(paths, s.Dir.PluginData(name))
	}
	return paths
}

// settleEstate keeps a namesake from inheriting secrets or data unless the owner says so.
func (tx *transaction) settleEstate(p *parcel, options AddOptions) error {
	estate, owner := tx.estate(p.name), tx.Ledger.Plugins[p.name].Record.Source
	switch {
	case len(estate) == 0 || options.HandOver:
		return nil
	case options.SetAside:
		return tx.setAside(p.name, estate)
	case owner != "" && datadir.Repository(owner) == datadir.Repository(p.recorded()):
		return nil
	case owner == "" && !exists(tx.Dir.PluginData(p.name)):
		// No plugin of this name ever ran: the owner wrote its settings ahead of it.
		return nil
	case owner == "":
		owner = "an unknown source"
	}
	return fmt.Errorf("these belong to an earlier %s, from %s:\n%s\n"+
		"add it with --hand-over to give them to this one, or with --set-aside to move them to %s",
		p.name, owner, strings.Join(estate, "\n"), tx.Dir.Backups())
}

func (tx *transaction) setAside(name string, estate []string) error {
	backup := durable.BackupPath(tx.Dir.Backups(), name+"-settings")
	tx.report("The earlier settings and data of %s are kept in %s", name, backup)
	for _, path := range estate {
		if err := tx.Files.Move(path, filepath.Join(backup, filepath.Base(path))); err != nil {
			return err
		}
	}
	return nil
}
