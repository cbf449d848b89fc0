package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

func (a *app) fetchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fetch NAME[@LIST]...|--all", Short: "Keep plugins' files, so that they install offline", ValidArgsFunction: a.completeOffered,
		RunE: a.withStore(func(ctx context.Context, s *store.Store, args []string) error { return s.Fetch(ctx, args) }),
	}
	all := cmd.Flags().Bool("all", false, "all that is installed, or would install with or without --convert")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if *all == (len(args) > 0) {
			return errors.New("give either names or --all")
		}
		return nil
	}
	return cmd
}

func (a *app) cacheCommand() *cobra.Command {
	prune := &cobra.Command{Use: "prune", Short: "Remove cached files that are damaged, or neither installed nor offered", Args: cobra.NoArgs}
	all := prune.Flags().Bool("all", false, "remove all cached files")
	prune.RunE = a.withStore(func(ctx context.Context, s *store.Store, _ []string) error { return s.Prune(ctx, *all) })
	list := a.cacheListing(&cobra.Command{Use: "list", Short: "Show the cached files", Args: cobra.NoArgs})
	return a.cacheListing(cli.Group("cache", "Show or prune the files kept for offline installs", list, prune))
}

func (a *app) cacheListing(cmd *cobra.Command) *cobra.Command {
	format := cli.FormatFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, s *store.Store, _ []string) error {
		trees, err := s.CachedTrees(ctx)
		if err != nil {
			return err
		}
		reply := struct {
			Trees []store.Cached `json:"trees"`
		}{trees}
		return a.Show(format, reply, func() { a.printCached(trees, string(s.Content)) })
	})
	return cmd
}

func (a *app) printCached(trees []store.Cached, folder string) {
	rows := [][]term.Text{term.Heading("TREE", "SIZE", "INSTALLED", "OFFERED", "")}
	var total int64
	for _, tree := range trees {
		total += tree.Bytes
		row := []term.Text{
			term.Plain(tree.Tree[:min(len(tree.Tree), 12)]), term.Plain(store.Size(tree.Bytes)),
			term.Plain(strings.Join(tree.Installed, ", ")), term.Plain(strings.Join(tree.Offered, ", ")),
		}
		if tree.Damaged {
			row = append(row, term.Red.Of("damaged"))
		}
		rows = append(rows, row)
	}
	if len(trees) > 0 {
		a.Out.Table(rows)
	}
	a.Out.Linef("%s, %s, in %s", term.Count(len(trees), "tree", "trees"), store.Size(total), folder)
}
