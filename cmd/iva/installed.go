package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

func (a *app) listCommand() *cobra.Command {
	return a.listing(&cobra.Command{Use: "list", Short: "Show what is installed, or what your lists offer", Args: cobra.NoArgs})
}

// listing makes cmd list plugins, as both `iva plugin` and `iva plugin list` do.
func (a *app) listing(cmd *cobra.Command) *cobra.Command {
	format := cli.FormatFlag(cmd)
	available := cmd.Flags().Bool("available", false, "show what your lists offer")
	cmd.RunE = a.withStore(func(ctx context.Context, s *store.Store, _ []string) error {
		if *available {
			return a.showAvailable(ctx, s, format)
		}
		inventory, err := s.List(ctx)
		if err != nil {
			return err
		}
		return a.Show(format, inventory, func() { a.printInventory(inventory) })
	})
	return cmd
}

func (a *app) printInventory(inventory *store.Inventory) {
	if len(inventory.Plugins) == 0 {
		a.Out.Linef("No plugin is installed. See `iva plugin list --available` and `iva plugin --help`.")
	}
	for _, p := range inventory.Plugins {
		a.printStatus(p)
	}
	for _, reason := range inventory.PassedOver {
		a.Warn(reason)
	}
	for _, name := range inventory.Unrecorded {
		a.Out.Linef("%s: %s", term.Bold.Of(name), term.Yellow.Of("a folder with no record; see `iva plugin sync`"))
	}
}

func (a *app) printStatus(p store.Status) {
	release := strings.TrimSpace(p.Version + " " + p.SHA[:min(len(p.SHA), 12)])
	a.Out.Linef("%s %s  %s, %s", term.Bold.Of(p.Name), release, store.EnabledWord(p.Enabled), store.TrustedWord(p.Trusted))
	if summary := p.Contents.Summary(); summary != "" {
		a.Out.Linef("  %s", summary)
	}
	from := "from " + cmp.Or(p.Source, "no recorded source")
	if p.Marketplace != "" {
		from += ", through " + p.Marketplace
	}
	if p.Converted {
		from += ", converted"
	}
	a.Out.Linef("  %s", term.Faint.Of(from))
	note := func(applies bool, style term.Style, text string) {
		if applies {
			a.Out.Linef("  %s", style.Of(text))
		}
	}
	note(p.Missing, term.Red, "its folder is missing; see `iva plugin sync`")
	note(p.Error != "", term.Red, p.Error)
	note(p.Edited, term.Yellow, "edited by hand")
	note(p.Standing.Message != "", term.Yellow, p.Standing.String())
	for _, diagnostic := range p.Diagnostics {
		note(true, term.Yellow, diagnostic)
	}
}
