package main

import (
	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/lint"
	"github.com/marketplace-index/marketplace-index/verify"
)

func (a *app) lintCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "lint [PATH|SOURCE]", Short: "Check that every entry of a marketplace installs", Args: cobra.MaximumNArgs(1)}
	format := cli.FormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		git := gitfs.New(a.git)
		defer git.Close()
		report, err := lint.Run(cmd.Context(), git, append(args, ".")[0])
		if err != nil {
			return err
		}
		switch err := a.Show(format, report, func() { report.PrintText(a.Out) }); {
		case err != nil:
			return err
		case report.Count(verify.Error) > 0:
			return cli.ErrFound
		case report.HasUnknown() && !a.git.Offline:
			return cli.ErrUnchecked
		}
		return nil
	}
	return cmd
}
