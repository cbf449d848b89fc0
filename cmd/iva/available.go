package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

const descriptionWidth = 70

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list --available", Short: "Show what your lists offer", Args: cobra.NoArgs}
	format := cli.FormatFlag(cmd)
	cmd.Flags().Bool("available", false, "show what your lists offer")
	cobra.CheckErr(cmd.MarkFlagRequired("available"))
	cmd.RunE = a.withCatalog(func(ctx context.Context, lists *catalog.Catalog, _ []string) error {
		listing, err := lists.Available(ctx)
		if err != nil {
			return err
		}
		a.warnOfConditions(listing.Marketplaces)
		return a.Show(format, listing, func() { a.printOffers(listing.Plugins, "Your lists have no entries.") })
	})
	return cmd
}

func (a *app) searchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "search WORD...", Short: "Search names, descriptions, keywords and skills", Args: cobra.MinimumNArgs(1)}
	format := cli.FormatFlag(cmd)
	cmd.RunE = a.withCatalog(func(ctx context.Context, lists *catalog.Catalog, args []string) error {
		listing, err := lists.Search(ctx, strings.Join(args, " "))
		if err != nil {
			return err
		}
		a.warnOfConditions(listing.Marketplaces)
		return a.Show(format, listing, func() {
			a.printOffers(listing.Plugins, "Nothing in your lists matches.")
			a.printElsewhere(listing.Elsewhere)
		})
	})
	return cmd
}

func (a *app) printOffers(offers []catalog.Offer, none string) {
	if len(offers) == 0 {
		a.Out.Linef("%s", none)
		return
	}
	rows := [][]term.Text{term.Heading("NAME", "LIST", "VERSION", "INSTALLS", "")}
	for _, offer := range offers {
		rows = append(rows, offerCells(offer.Row))
	}
	a.Out.Table(rows)
}

func offerCells(row cache.Row) []term.Text {
	list, about := row.Marketplace, term.Plain(term.Shorten(row.Description, descriptionWidth))
	if row.Stale {
		list += " (stale)"
	}
	if reason, refused := row.Reasons[verify.Iva]; refused {
		about = term.Faint.Of(reason.Message)
	}
	return []term.Text{
		term.Bold.Of(term.Shorten(row.Name, descriptionWidth)), term.Plain(list), term.Plain(term.Shorten(row.Version, 16)),
		report.Verdict(row.Clients[verify.Iva]), about,
	}
}

func (a *app) printElsewhere(found []cache.Row) {
	var sources []string
	bySource := map[string][][]term.Text{}
	for _, row := range found {
		if bySource[row.MarketplaceSource] == nil {
			sources = append(sources, row.MarketplaceSource)
		}
		bySource[row.MarketplaceSource] = append(bySource[row.MarketplaceSource], offerCells(row))
	}
	for _, source := range sources {
		a.Out.Linef("\nIn a list that you have not added (iva plugin marketplace add %s):", term.Quote(source))
		a.Out.Table(bySource[source])
	}
}
