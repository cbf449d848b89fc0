package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

func (a *app) marketplaceCommand() *cobra.Command {
	return cli.Group("marketplace", "Manage the lists that plugins install from by name",
		a.marketplaceAddCommand(), a.marketplaceRemoveCommand(), a.marketplaceListCommand())
}

func (a *app) marketplaceAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add SOURCE...", Short: "Verify lists and add them", Args: cobra.MinimumNArgs(1),
		Example: "  iva plugin marketplace add you/your-plugins ./my-list https://git.example.com/team/plugins.git@stable",
	}
	format := cli.FormatFlag(cmd)
	cmd.RunE = a.withCatalog(func(ctx context.Context, lists *catalog.Catalog, args []string) error {
		addition, err := lists.Add(ctx, args)
		if err != nil {
			return err
		}
		return errors.Join(a.Show(format, addition, func() { a.printAddition(addition) }), addition.Refusal)
	})
	return cmd
}

func (a *app) printAddition(addition *catalog.Addition) {
	for _, list := range addition.Added {
		a.Out.Linef("Added %s (%s): %s", term.Bold.Of(list.Label()), list.Source, tally(list))
	}
	for _, list := range addition.Already {
		a.Out.Linef("%s (%s) is already added: %s", term.Bold.Of(list.Label()), list.Source, tally(list))
	}
	a.warnOfConditions(append(addition.Added, addition.Already...))
	if len(addition.Collisions) > 0 {
		a.Out.Linef("Names that collide:")
	}
	a.PrintCollisions(addition.Collisions)
}

func tally(list *catalog.List) string {
	if !list.WasRead() {
		return "never read"
	}
	plugins, extensions := list.Counts.Entries-list.Counts.Extensions, term.Count(list.Counts.Extensions, "OpenChamber extension", "OpenChamber extensions")
	text := fmt.Sprintf("%d of %s will install", list.Counts.Installable[verify.Iva], term.Count(plugins, "entry", "entries"))
	if list.Convertible > 0 {
		text += fmt.Sprintf(", %d more with --convert", list.Convertible)
	}
	switch {
	case list.Counts.Extensions == 0:
	case plugins == 0:
		text = extensions
	default:
		text += ", beside " + extensions
	}
	if list.Counts.Unknown > 0 {
		text += fmt.Sprintf(", %d could not be checked", list.Counts.Unknown)
	}
	return text
}

func (a *app) marketplaceRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME|SOURCE", Short: "Remove a list; plugins installed from it stay", Args: cobra.ExactArgs(1)}
	format := cli.FormatFlag(cmd)
	cmd.RunE = a.withCatalog(func(ctx context.Context, lists *catalog.Catalog, args []string) error {
		removal, err := lists.Remove(ctx, args[0])
		if err != nil {
			return err
		}
		return a.Show(format, removal, func() {
			a.Out.Linef("Removed %s (%s)", removal.Removed.Label(), removal.Removed.Source)
			if removal.DefaultApplies {
				a.Out.Linef("With no list of your own, %s applies.", datadir.DefaultMarketplace)
			}
		})
	})
	return cmd
}

func (a *app) marketplaceListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show your lists and when each was last checked", Args: cobra.NoArgs}
	format := cli.FormatFlag(cmd)
	cmd.RunE = a.withCatalog(func(ctx context.Context, c *catalog.Catalog, _ []string) error {
		lists, err := c.Lists(ctx, catalog.Cached)
		if err != nil {
			return err
		}
		reply := struct {
			Marketplaces catalog.Lists `json:"marketplaces"`
		}{lists}
		return a.Show(format, reply, func() { a.printLists(lists) })
	})
	return cmd
}

func (a *app) printLists(lists catalog.Lists) {
	rows := [][]term.Text{term.Heading("NAME", "SOURCE", "PLUGINS", "CHECKED")}
	for _, list := range lists {
		rows = append(rows, []term.Text{
			term.Bold.Of(list.Name), term.Plain(list.Source), term.Plain(tally(list)), term.Plain(term.Age(list.CheckedAt)), term.Red.Of(list.Error),
		})
	}
	a.Out.Table(rows)
}

// warnOfConditions names each list that is in trouble. Those that merely were not asked share a line.
func (a *app) warnOfConditions(lists catalog.Lists) {
	var unasked []time.Time
	for _, list := range lists {
		if a.merelyUnasked(list) {
			unasked = append(unasked, list.CheckedAt)
		} else if condition := list.Condition(); condition != "" {
			a.Err.Linef("%s: %s", list.Label(), term.Yellow.Of(condition))
		}
	}
	if len(unasked) > 0 {
		age := term.Age(slices.MinFunc(unasked, time.Time.Compare))
		a.Err.Linef("%s", term.Faint.Of("From the cache, last checked "+age+"; if that is stale, run `iva plugin list --available`."))
	}
}

// merelyUnasked reports whether a list is stale only because the command reads the cache.
func (a *app) merelyUnasked(list *catalog.List) bool {
	return list.Stale && list.WasRead() && list.Error == "" && !a.offline
}
