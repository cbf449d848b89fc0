package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

func (a *app) crawlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "crawl [SOURCE...]", Short: "Verify lists into the cache",
		Long: "Verify lists into the cache. With no source, refresh those that it already holds.",
	}
	var lists listFlags
	lists.register(cmd)
	format := cli.FormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		db, err := a.openCache(&lists)
		if err != nil {
			return err
		}
		defer db.Close()
		meant, err := a.sourcesOf(&lists, args, db)
		if err != nil {
			return err
		}
		sources, err := meant(ctx)
		if err != nil {
			return err
		}
		crawler := indexer.Crawler{Git: gitfs.New(a.git), DB: db, Progress: a.Progress}
		defer crawler.Git.Close()
		outcomes, summary, err := crawler.Survey(ctx, sources)
		if err != nil {
			return err
		}
		if err := a.Show(format, summary, func() { a.printSummary(summary) }); err != nil {
			return err
		}
		return a.reportFailures(outcomes)
	}
	return cmd
}

func (a *app) printSummary(summary *indexer.Summary) {
	rows := [][]term.Text{term.Heading("LIST", "SOURCE", "ENTRIES", "IVA", "CODEX", "OPENCHAMBER", "UNKNOWN", "CHECKED")}
	number := func(n int) term.Text { return term.Plain(fmt.Sprint(n)) }
	entries := 0
	for _, list := range summary.Marketplaces {
		counts := list.Counts
		entries += counts.Entries
		rows = append(rows, []term.Text{
			term.Bold.Of(term.Shorten(list.Name, 64)), term.Plain(list.Source), number(counts.Entries), number(counts.Installable[verify.Iva]),
			number(counts.Installable[verify.Codex]), number(counts.Installable[verify.OpenChamber]), number(counts.Unknown), term.Plain(term.Age(list.CheckedAt)),
		})
	}
	a.Out.Table(rows)
	a.Out.Linef("\n%s, %s, %s", term.Count(len(summary.Marketplaces), "list", "lists"),
		term.Count(entries, "entry", "entries"), term.Count(len(summary.Collisions), "collision", "collisions"))
	a.PrintCollisions(summary.Collisions)
}

// reportFailures makes a list that is gone or unusable exit 1, and an outage 2.
func (a *app) reportFailures(outcomes []indexer.Outcome) error {
	failed := slices.DeleteFunc(outcomes, func(o indexer.Outcome) bool { return o.Err == nil })
	for _, outcome := range failed {
		a.Warn(fmt.Sprintf("%s: %v", outcome.Source, outcome.Err))
	}
	switch {
	case slices.ContainsFunc(failed, indexer.Outcome.Broken):
		return cli.ErrFound
	case len(failed) > 0:
		return cli.ErrUnchecked
	}
	return nil
}
