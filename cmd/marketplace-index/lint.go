package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/lint"
	"github.com/marketplace-index/marketplace-index/internal/lint/config"
	"github.com/marketplace-index/marketplace-index/internal/lint/repair"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
)

// lintFlags are the flags of the commands that open a linter.
type lintFlags struct {
	lint.Options
	format           *cli.Format
	notes, fix, diff bool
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

func (f *lintFlags) addDiff(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.diff, "diff", false, "print the changes as a patch and write nothing; exit 1 if there are any")
	cmd.MarkFlagsMutuallyExclusive("diff", "format")
	cmd.MarkFlagsMutuallyExclusive("diff", "json")
}

func (a *app) lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "lint [PATH|SOURCE]", Short: "Check that a marketplace, a plugin or an extension installs", Args: cobra.MaximumNArgs(1),
		Long: "Check a marketplace or a lone plugin or OpenChamber extension in a folder, a zip or a git source; by default, the one around the working folder.\n" +
			"Exits 1 on errors, and otherwise 2 if something could not be checked.",
	}
	f := &lintFlags{format: cli.FormatFlag(cmd, "sarif", "github")}
	f.addGrading(cmd)
	cmd.Flags().BoolVar(&f.notes, "notes", false, "show notes too")
	cmd.Flags().StringVar(&f.Base, "base", "", "report only what is new since this git `ref`, and what changed for users")
	cmd.Flags().StringArrayVar(&f.Against, "against", nil, "report names that this other `source` or index URL has too; may be repeated")
	cli.HostVersionFlag(cmd, &f.HostVersion)
	cmd.Flags().BoolVar(&f.fix, "fix", false, "apply the repairs that are beyond doubt")
	f.addDiff(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withLinter(cmd.Context(), args, f, func(linter *lint.Linter) error { return a.lint(cmd.Context(), linter, f) })
	}
	return cmd
}

func (a *app) lint(ctx context.Context, linter *lint.Linter, f *lintFlags) error {
	if f.fix || f.diff {
		draft, fixed, err := linter.Fix(ctx)
		if err != nil {
			return err
		}
		if f.diff {
			return a.showDiff(linter, draft)
		}
		if err := linter.Save(draft); err != nil {
			return err
		}
		for _, finding := range fixed {
			a.Err.Linef("fixed %s: %s [%s]", finding.File, finding.Message, finding.Rule)
		}
	}
	r, err := linter.Report(ctx)
	if err != nil {
		return err
	}
	return a.showReport(r, f)
}

func (a *app) showDiff(linter *lint.Linter, draft *repair.Draft) error {
	patch := linter.Diff(draft)
	if patch == "" {
		a.Err.Linef("Nothing to change.")
		return nil
	}
	a.Out.Verbatim(patch)
	return cli.ErrFound
}

// withLinter takes any failure of use, other than a chosen exit code, for "could not check".
func (a *app) withLinter(ctx context.Context, args []string, f *lintFlags, use func(*lint.Linter) error) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200) // a short run with a small heap: a few megabytes buy a tenth of its time
	}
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
	switch err := a.printReport(r, f); {
	case err != nil:
		return err
	case r.Count(verify.Error) > 0:
		return cli.ErrFound
	case r.Incomplete():
		return cli.ErrUnchecked
	}
	return nil
}

func (a *app) printReport(r *report.Report, f *lintFlags) error {
	switch f.format.String() {
	case "sarif":
		return a.Out.JSON(r.SARIF(cli.Version()))
	case "github":
		r.PrintAnnotations(a.Out, f.notes)
		if file := os.Getenv("GITHUB_STEP_SUMMARY"); file != "" {
			return r.AppendSummary(file, f.notes)
		}
		return nil
	}
	return a.Show(f.format, r, func() { r.PrintText(a.Out, f.notes) })
}
