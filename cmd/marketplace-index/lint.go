package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/lint"
	"github.com/marketplace-index/marketplace-index/internal/lint/config"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
)

// lintFlags are the flags of the commands that open a linter.
type lintFlags struct {
	lint.Options
	format *cli.Format
	notes  bool
}

func (f *lintFlags) addGrading(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.ConfigFile, "lint-config", "", "read this `file` instead of the target's "+config.File)
	cmd.Flags().Func("client", "demand that these `clients` install everything whole: "+strings.Join(config.Clients(), ", "), func(names string) error {
		for name := range strings.SplitSeq(names, ",") {
			client, err := config.Client(name)
			if err != nil {
				return err
			}
			f.Clients = append(f.Clients, client)
		}
		return nil
	})
}

func (a *app) lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "lint [PATH|SOURCE]", Short: "Check that a marketplace or a plugin installs", Args: cobra.MaximumNArgs(1),
		Long: "Check a marketplace or a lone plugin in a folder, a zip or a git source; by default, the one around the working folder.\n" +
			"Exits 1 on errors, and otherwise 2 if something could not be checked.",
	}
	f := &lintFlags{format: cli.FormatFlag(cmd)}
	f.addGrading(cmd)
	cmd.Flags().BoolVar(&f.notes, "notes", false, "show notes too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withLinter(cmd.Context(), args, f, func(linter *lint.Linter) error {
			r, err := linter.Report(cmd.Context())
			if err != nil {
				return err
			}
			return a.showReport(r, f)
		})
	}
	return cmd
}

// withLinter takes any failure of use, other than a chosen exit code, for "could not check".
func (a *app) withLinter(ctx context.Context, args []string, f *lintFlags, use func(*lint.Linter) error) error {
	git := gitfs.New(a.git)
	defer git.Close()
	f.Offline, f.Warn = a.git.Offline, a.Warn
	linter, err := lint.Open(ctx, git, append(args, "")[0], f.Options)
	if err == nil {
		defer linter.Close()
		err = use(linter)
	}
	if err == nil || errors.As(err, new(cli.Exit)) {
		return err
	}
	return unchecked.Errorf("%w", err)
}

func (a *app) showReport(r *report.Report, f *lintFlags) error {
	switch err := a.Show(f.format, r, func() { r.PrintText(a.Out, f.notes) }); {
	case err != nil:
		return err
	case r.Count(verify.Error) > 0:
		return cli.ErrFound
	case r.Incomplete():
		return cli.ErrUnchecked
	}
	return nil
}
