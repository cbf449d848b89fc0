package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/internal/lint/scaffold"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init [FOLDER]", Short: "Start a marketplace, a plugin or an extension that lints clean", Args: cobra.MaximumNArgs(1)}
	kind := cmd.Flags().String("kind", scaffold.Marketplace, "what to start: "+strings.Join(scaffold.Kinds(), ", "))
	name := cmd.Flags().String("name", "", "its `name` (default: made from the folder's)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		folder := append(args, ".")[0]
		written, err := scaffold.Start(*kind, folder, *name)
		if err != nil {
			return err
		}
		for _, file := range written {
			a.Out.Linef("wrote %s", filepath.Join(folder, file))
		}
		a.Err.Linef("Edit them, `git add` them, and check with: marketplace-index lint %s", term.Quote(folder))
		return nil
	}
	return cmd
}
