package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/upstream"
)

// handOver becomes Iva's own CLI if the command is that CLI's to run. It comes before cobra, which would refuse its flags.
func (a *app) handOver(args []string) error {
	root := a.rootCommand()
	own, rest := splitOwnFlags(root.PersistentFlags(), args)
	if len(rest) == 0 || rest[0] != "update" && !lacks(root, rest) {
		return nil
	}
	// A fault in the settings must not cost the owner Iva's commands. For ours, cobra reports it.
	if root.ParseFlags(own) == nil {
		_ = root.PersistentPreRunE(root, nil)
	}
	dir, _ := datadir.Locate(a.dataDir)
	installation := a.installation(dir)
	if rest[0] == "update" && installation == "" {
		return nil
	}
	if call := upstream.Find(installation, rest); call != nil {
		return call.Exec()
	}
	return nil
}

// installation is the one that Iva's own CLI manages, if the data folder or the agent's project is part of it.
func (a *app) installation(dir datadir.Dir) string {
	if a.agentDir == "" {
		return dir.Installation()
	}
	return datadir.InstallationOf(a.agentDir)
}

// splitOwnFlags takes our global flags out, wherever they stand.
func splitOwnFlags(flags *pflag.FlagSet, args []string) (own, rest []string) {
	for len(args) > 0 && args[0] != "--" {
		name, _, hasValue := strings.Cut(args[0], "=")
		flag := flags.Lookup(strings.TrimPrefix(name, "--"))
		if flag == nil || !strings.HasPrefix(name, "--") {
			rest, args = append(rest, args[0]), args[1:]
			continue
		}
		words := 1
		if !hasValue && flag.NoOptDefVal == "" {
			words = min(2, len(args))
		}
		own, args = append(own, args[:words]...), args[words:]
	}
	return own, append(rest, args...)
}

// lacks reports whether args name a command that we don't have. A slip of one of our plugin commands stays with us.
func lacks(root *cobra.Command, args []string) bool {
	cobras := []string{"help", "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
	command, rest, _ := root.Find(args) // what is not found is in rest
	switch {
	case len(rest) == 0 || strings.HasPrefix(rest[0], "-"):
		return false
	case command == root:
		return !slices.Contains(cobras, rest[0])
	}
	return command.Name() == "plugin" && len(command.SuggestionsFor(rest[0])) == 0 && rest[0] == args[1]
}

// alsoIvasDoctor runs the doctor that ours hides on PATH, which examines the rest of the installation.
func (a *app) alsoIvasDoctor(ctx context.Context, installation string) error {
	if installation == "" || a.offline {
		return nil
	}
	call := upstream.Find(installation, []string{"doctor"})
	if call == nil {
		return nil
	}
	a.Out.Linef("")
	if err := call.Run(ctx); err != nil {
		a.Warn(fmt.Sprintf("Iva's own doctor: %v", err))
		return cli.ErrFound
	}
	return nil
}
