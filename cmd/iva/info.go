package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

func (a *app) infoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "info NAME[@LIST]", Short: "Show a plugin's source, contents, verdicts and findings", Args: cobra.ExactArgs(1)}
	cmd.ValidArgsFunction = a.completeOffered
	format := cli.FormatFlag(cmd)
	cmd.RunE = a.withCatalog(func(ctx context.Context, lists *catalog.Catalog, args []string) error {
		info, err := lists.Info(ctx, args[0])
		if err != nil {
			return err
		}
		a.warnOfConditions(append(info.Marketplaces.Unread(), info.List))
		return a.Show(format, info, func() { a.printInfo(info) })
	})
	return cmd
}

func (a *app) printInfo(info *catalog.Info) {
	a.Out.Linef("%s %s", term.Bold.Of(info.Name), info.Version)
	if info.Description != "" {
		a.Out.Linef("%s", term.Shorten(info.Description, 1024))
	}
	var facts [][]term.Text
	fact := func(label, value string) {
		if value != "" {
			facts = append(facts, []term.Text{term.Faint.Of(label), term.Plain(value)})
		}
	}
	fact("list", info.Marketplace+" ("+info.MarketplaceSource+")")
	fact("source", report.Target(info.Target))
	fact("commit", info.Commit)
	fact("contents", info.Contents.Summary())
	fact("installs", report.Verdicts(info.Clients))
	for _, collision := range info.Collisions {
		fact("collides", collision.String())
	}
	a.Out.Linef("")
	a.Out.Table(facts)
	for _, finding := range info.Findings {
		a.Out.Linef("")
		report.PrintFinding(a.Out, finding)
	}
}
