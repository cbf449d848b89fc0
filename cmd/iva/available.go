package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

const (
	descriptionWidth = 70
	installsColumn   = 3
)

func (a *app) showAvailable(ctx context.Context, s *store.Store, format *cli.Format) error {
	listing, err := a.offers(ctx, s, func(lists *catalog.Catalog) (*catalog.Listing, error) { return lists.Available(ctx) })
	if err != nil {
		return err
	}
	return a.Show(format, listing, func() { a.printOffers(listing, "Your lists offer no plugins.") })
}

func (a *app) searchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "search WORD...", Short: "Search names, descriptions, keywords and skills", Args: cobra.MinimumNArgs(1)}
	format := cli.FormatFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, s *store.Store, args []string) error {
		listing, err := a.offers(ctx, s, func(lists *catalog.Catalog) (*catalog.Listing, error) {
			return lists.Search(ctx, strings.Join(args, " "))
		})
		if err != nil {
			return err
		}
		return a.Show(format, listing, func() {
			a.printOffers(listing, "Nothing in your lists matches.")
			a.printElsewhere(listing.Elsewhere)
		})
	})
	return cmd
}

// offers asks the catalog, and marks what is installed.
func (a *app) offers(ctx context.Context, s *store.Store, ask func(*catalog.Catalog) (*catalog.Listing, error)) (*catalog.Listing, error) {
	lists, err := s.Catalog()
	if err != nil {
		return nil, err
	}
	listing, err := ask(lists)
	if err != nil {
		return nil, err
	}
	a.warnOfConditions(listing.Marketplaces)
	return listing, s.Mark(ctx, listing)
}

func (a *app) printOffers(listing *catalog.Listing, none string) {
	if len(listing.Plugins) == 0 {
		a.Out.Linef("%s", none)
		return
	}
	rows := [][]term.Text{term.Heading("NAME", "LIST", "VERSION", "INSTALLS", "")}
	unasked := map[string]bool{}
	for _, list := range listing.Marketplaces {
		unasked[list.Key] = a.merelyUnasked(list)
	}
	otherFormats := false
	for _, offer := range listing.Plugins {
		offer.Stale = offer.Stale && !unasked[offer.MarketplaceKey]
		otherFormats = otherFormats || !offer.Installed && offer.Reasons[verify.Iva].Rule == rule.ManifestNotPortable.ID
		cells := offerCells(*offer.Row)
		if offer.UpdateAvailable {
			cells[installsColumn] = term.Yellow.Of("installed, update available")
		} else if offer.Installed {
			cells[installsColumn] = term.Green.Of("installed")
		}
		rows = append(rows, cells)
	}
	a.Out.Table(rows)
	if otherFormats {
		a.Err.Linef("%s", term.Faint.Of("For a Codex, Claude or Cursor plugin, use `iva plugin add NAME --convert`."))
	}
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
