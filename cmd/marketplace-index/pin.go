package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/lint"
	"github.com/marketplace-index/marketplace-index/internal/lint/repair"
	"github.com/marketplace-index/marketplace-index/internal/report"
)

func (a *app) pinCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "pin [PATH]", Short: "Pin a list's git entries to the newest commit of their ref, if it verifies", Args: cobra.MaximumNArgs(1),
	}
	f := &lintFlags{format: cli.FormatFlag(cmd)}
	f.addGrading(cmd)
	f.addDiff(cmd)
	names := cmd.Flags().StringSlice("entry", nil, "pin only the entries of these `names`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withLinter(cmd.Context(), args, f, func(linter *lint.Linter) error {
			draft, pins, err := linter.Pin(cmd.Context(), *names)
			if err != nil {
				return err
			}
			return a.finishPins(linter, draft, report.Pins{Pins: pins}, f)
		})
	}
	return cmd
}

func (a *app) finishPins(linter *lint.Linter, draft *repair.Draft, pins report.Pins, f *lintFlags) error {
	if f.diff {
		pins.PrintText(a.Err)
		return cmp.Or(a.showDiff(linter, draft), pinsExit(pins))
	}
	if err := linter.Save(draft); err != nil {
		return err
	}
	return cmp.Or(a.Show(f.format, pins, func() { pins.PrintText(a.Out) }), pinsExit(pins))
}

func pinsExit(pins report.Pins) error {
	switch {
	case pins.Has(report.PinRefused):
		return cli.ErrFound
	case pins.Has(report.PinUnchecked):
		return cli.ErrUnchecked
	}
	return nil
}
