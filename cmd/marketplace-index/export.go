package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/httpapi/export"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export DIR", Short: "Write the catalogue and the index as plain files", Args: cobra.ExactArgs(1),
		Long: "Write the catalogue and the index as plain files, for any web server or a disk.\n" +
			"It reads the cache, so crawl first. Files in DIR that no export wrote are left alone.",
	}
	var f listFlags
	f.registerDB(cmd)
	private := cmd.Flags().StringSlice("publish-private", nil, "include this private `source`")
	format := cli.FormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		published, err := indexer.ParseSources(*private, "")
		if err != nil {
			return unchecked.Errorf("%w", err)
		}
		db, err := a.openCache(&f)
		if err != nil {
			return err
		}
		defer db.Close()
		summary, err := export.Write(cmd.Context(), db, args[0], export.Options{
			Published: indexer.Keys(published), Waiting: func() { a.Warn("waiting for another export of this folder") },
		})
		if err != nil {
			return fmt.Errorf("exporting to %s: %w", args[0], err)
		}
		return a.Show(format, summary, func() { a.printExport(args[0], summary) })
	}
	return cmd
}

func (a *app) printExport(dir string, s export.Summary) {
	a.Out.Linef("Exported %s of %s to %s: %d of %d files written, %d removed.",
		term.Count(s.Entries, "entry", "entries"), term.Count(s.Lists, "list", "lists"), dir, s.Written, s.Files, s.Removed)
	if s.HiddenLists+s.HiddenEntries > 0 {
		a.Out.Linef("Left out as private or never read: %s, and %s of other lists. --publish-private SOURCE includes a list in full.",
			term.Count(s.HiddenLists, "list", "lists"), term.Count(s.HiddenEntries, "entry", "entries"))
	}
}
