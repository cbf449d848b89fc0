package main

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

func (a *app) proxyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "proxy PLUGIN SERVER", Short: "Serve a plugin's stdio MCP server over HTTP, as its unit does",
		Args: cobra.ExactArgs(2), ValidArgsFunction: a.completeInstalled,
		RunE: a.withStore(func(ctx context.Context, s *store.Store, args []string) error {
			return s.Proxy(ctx, args[0], args[1], os.Stderr)
		}),
	}
}

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use: "run [NAME]", Short: "Run MCP proxies and services in the foreground, without systemd",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeInstalled,
		RunE: a.withStore(func(ctx context.Context, s *store.Store, args []string) error {
			return s.Run(ctx, strings.Join(args, ""), func(label, line string) {
				a.Out.Linef("%s %s", term.Faint.Of(label+" |"), strings.ReplaceAll(line, "\t", "    "))
			})
		}),
	}
}

func (a *app) rebuildCommand() *cobra.Command {
	return &cobra.Command{
		Use: "update", Short: "Build the agent anew with all enabled plugins", Args: cobra.NoArgs,
		Long: "Build the agent anew with all enabled plugins, and disable each that no longer builds.\n" +
			"On an installation that Iva's own CLI manages, that CLI runs this command.",
		RunE: a.withStore(func(ctx context.Context, s *store.Store, _ []string) error { return s.Rebuild(ctx) }),
	}
}
