package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/httpapi/export"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

type exportFlags struct {
	listFlags
	published []string
	format    *cli.Format
}

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export DIR [SOURCE...]", Short: "Write the catalogue and the index as plain files", Args: cobra.MinimumNArgs(1),
		Long: "Write the catalogue and the index as plain files, for any web server or a disk. It reads the cache, so crawl first.\n" +
			"With no source, export the lists that the cache holds. Files in DIR that no export wrote are left alone.",
	}
	f := exportFlags{format: cli.FormatFlag(cmd)}
	f.register(cmd)
	cmd.Flags().StringSliceVar(&f.published, "publish-private", nil, "include this private `source`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.export(cmd.Context(), &f, args[0], args[1:]) }
	return cmd
}

func (a *app) export(ctx context.Context, f *exportFlags, dir string, args []string) error {
	published, err := parseSources(f.published, "")
	if err != nil {
		return err
	}
	db, err := a.openCache(&f.listFlags)
	if err != nil {
		return err
	}
	defer db.Close()
	meant, err := a.sourcesOf(&f.listFlags, args, db)
	if err != nil {
		return err
	}
	sources, err := meant(ctx)
	if errors.Is(err, errNoLists) {
		return export.ErrEmpty
	} else if err != nil {
		return err
	}
	summary, err := export.Write(ctx, db, dir, export.Options{
		Only: indexer.Keys(sources), Published: indexer.Keys(published),
		Waiting: func() { a.Warn("waiting for another export of this folder") },
	})
	if err != nil {
		return fmt.Errorf("exporting to %s: %w", dir, err)
	}
	return a.Show(f.format, summary, func() { a.printExport(dir, summary) })
}

func (a *app) printExport(dir string, s export.Summary) {
	a.Out.Linef("Exported %s of %s to %s: %d of %d files written, %d removed.",
		term.Count(s.Entries, "entry", "entries"), term.Count(s.Lists, "list", "lists"), dir, s.Written, s.Files, s.Removed)
	if s.HiddenLists+s.HiddenEntries > 0 {
		a.Out.Linef("Left out as private or never read: %s, and %s of other lists. --publish-private SOURCE includes a list in full.",
			term.Count(s.HiddenLists, "list", "lists"), term.Count(s.HiddenEntries, "entry", "entries"))
	}
}
