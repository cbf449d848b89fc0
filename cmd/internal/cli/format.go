package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/indexer"
)

// Format is the output format that the user chose.
type Format struct {
	name    string
	choices []string
}

// FormatFlag gives a command --format, with text, json and any further choices, and --json.
func FormatFlag(cmd *cobra.Command, more ...string) *Format {
	format := &Format{name: "text", choices: append([]string{"text", "json"}, more...)}
	cmd.Flags().Var(format, "format", "output format: "+strings.Join(format.choices, ", "))
	cmd.Flags().BoolFunc("json", "short for --format json", func(value string) error {
		if value != "true" {
			return nil
		}
		return format.Set("json")
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(format.choices, cobra.ShellCompDirectiveNoFileComp)))
	return format
}

// IsJSON reports whether JSON was chosen.
func (f *Format) IsJSON() bool { return f.name == "json" }

func (f *Format) String() string { return f.name }

// Type names the flag's value in the help.
func (*Format) Type() string { return "format" }

// Set chooses a format.
func (f *Format) Set(name string) error {
	if !slices.Contains(f.choices, name) {
		return fmt.Errorf("choose one of %s", strings.Join(f.choices, ", "))
	}
	f.name = name
	return nil
}

// Show prints value as JSON if that was chosen, and calls text otherwise.
func (c Console) Show(format *Format, value any, text func()) error {
	if format.IsJSON() {
		return c.Out.JSON(value)
	}
	text()
	return nil
}

// Progress draws a crawl's progress on a terminal.
func (c Console) Progress(p indexer.Progress) {
	const width = 20
	if p.Done == p.Total {
		c.Err.Statusf("")
		return
	}
	full := width * p.Done / p.Total
	c.Err.Statusf("[%s%s] %d/%d lists", strings.Repeat("=", full), strings.Repeat(" ", width-full), p.Done, p.Total)
}

// PrintCollisions shows as many collisions as fit a screen.
func (c Console) PrintCollisions(collisions []indexer.Collision) {
	const shown = 20
	for _, collision := range collisions[:min(shown, len(collisions))] {
		c.Out.Linef("  %s", collision)
	}
	if len(collisions) > shown {
		c.Out.Linef("  and %d more; --json shows them all", len(collisions)-shown)
	}
}
