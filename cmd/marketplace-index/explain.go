package main

import (
	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/lint/config"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "explain [RULE]", Short: "Explain a rule, or list them all", Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeRules}
	format := cli.FormatFlag(cmd, "markdown")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		rules := verify.Rules()
		if len(args) > 0 {
			r, err := config.Rule(args[0])
			if err != nil {
				return unchecked.Errorf("%w", err)
			}
			rules = []*verify.Rule{r}
		}
		switch {
		case format.String() == "markdown":
			report.PrintRulesPage(a.Out, rules)
			return nil
		case len(args) > 0:
			return a.Show(format, rules[0], func() { report.PrintRule(a.Out, rules[0]) })
		}
		return a.Show(format, rules, func() { report.PrintRules(a.Out, rules) })
	}
	return cmd
}

func completeRules(*cobra.Command, []string, string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, r := range verify.Rules() {
		ids = append(ids, cobra.CompletionWithDesc(r.ID, r.Title))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
