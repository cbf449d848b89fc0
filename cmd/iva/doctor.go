package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/store/doctor"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check plugins, processes, lists and caches, and say what mends each problem", Args: cobra.NoArgs}
	format := cli.FormatFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, s *store.Store, _ []string) error {
		report, err := doctor.Examine(ctx, s)
		if err != nil {
			return unchecked.Errorf("%w", err)
		}
		if err = a.Show(format, report, func() { a.printExamination(report) }); err == nil && !format.IsJSON() {
			err = a.alsoIvasDoctor(ctx, s.Installation)
		}
		if err != nil || report.Healthy() {
			return err
		}
		return cli.ErrFound
	})
	return cmd
}

func (a *app) printExamination(report *doctor.Report) {
	a.Out.Linef("%s in %s", term.Bold.Of("Plugins"), report.DataDir)
	for _, problem := range report.Problems {
		style := term.Yellow
		if problem.Severity == verify.Error {
			style = term.Red
		}
		a.Out.Linef("%s: %s: %s", style.Of(string(problem.Severity)), problem.Subject, problem.Message)
		if problem.Remedy != "" {
			a.Out.Linef("  %s", problem.Remedy)
		}
	}
	a.Out.Linef("%s, %s", term.Count(report.Plugins, "plugin", "plugins"), term.Count(len(report.Problems), "problem", "problems"))
}
