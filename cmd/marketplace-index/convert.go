package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/convert"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
)

func (a *app) convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "convert [PATH]", Short: "Add Agent Plugins files to a Codex or Claude plugin, or to each in a marketplace", Args: cobra.MaximumNArgs(1),
	}
	var options convert.Options
	cmd.Flags().BoolVar(&options.AllowLoss, "allow-loss", false, "convert even where Codex would lose a part")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would happen, and write nothing")
	format := cli.FormatFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		path, err := filepath.Abs(append(args, ".")[0])
		if err != nil {
			return err
		}
		outcomes, err := convert.Folder(path, options)
		if err != nil {
			return unchecked.Errorf("%w", err)
		}
		reply := struct {
			Plugins []convert.Outcome `json:"plugins"`
		}{outcomes}
		err = a.Show(format, reply, func() { a.printConversions(outcomes, options.DryRun) })
		if err == nil && slices.ContainsFunc(outcomes, func(o convert.Outcome) bool { return o.Status == convert.Refused }) {
			return cli.ErrFound
		}
		return err
	}
	return cmd
}

func (a *app) printConversions(outcomes []convert.Outcome, dryRun bool) {
	verb := map[bool]string{false: "wrote", true: "would write"}[dryRun]
	for _, outcome := range outcomes {
		switch name := term.Bold.Of(outcome.Name); outcome.Status {
		case convert.Converted:
			a.Out.Linef("%s: %s %s in %s", name, verb, strings.Join(outcome.Files, " and "), outcome.Dir)
		case convert.Portable:
			a.Out.Linef("%s: %s", name, convert.ErrPortable)
		case convert.Refused:
			a.Out.Linef("%s: %s: %s", name, term.Red.Of("not converted"), outcome.Reason)
		}
		for _, loss := range outcome.CodexLoses {
			a.Out.Linef("  lost in Codex: %s", loss)
		}
		for _, server := range outcome.Moved {
			a.Out.Linef("  changed in Codex: the MCP server %s starts in the plugin's folder, not the user's", server)
		}
		for _, lack := range outcome.IvaLacks {
			if !slices.Contains(outcome.CodexLoses, lack) {
				a.Out.Linef("  not carried to Iva: %s", lack)
			}
		}
	}
}
