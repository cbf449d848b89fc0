package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/store"
)

func (a *app) addCommand() *cobra.Command {
	var options store.AddOptions
	cmd := &cobra.Command{
		Use: "add NAME[@LIST]|SOURCE", Short: "Install a plugin from your lists, a repository or a folder",
		Example: "  iva plugin add trace\n  iva plugin add smixs/iva-plugins/trace@v1.2\n  iva plugin add https://github.com/you/my-plugin.git\n  iva plugin add ./my-plugin",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeOffered,
		RunE: a.withStore(func(ctx context.Context, s *store.Store, args []string) error { return s.Add(ctx, args[0], options) }),
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Trust, "trust", false, "let its MCP servers and services run on this machine")
	flags.BoolVar(&options.Convert, "convert", false, "convert a Codex, Claude or Cursor plugin")
	flags.BoolVar(&options.HandOver, "hand-over", false, "give it the settings and data of an earlier plugin of its name")
	flags.BoolVar(&options.SetAside, "set-aside", false, "move the settings and data of an earlier plugin of its name to plugin-backups")
	cmd.MarkFlagsMutuallyExclusive("hand-over", "set-aside")
	return cmd
}

func (a *app) updateCommand() *cobra.Command {
	var options store.UpdateOptions
	cmd := &cobra.Command{Use: "update [NAME...]", Short: "Follow the recorded ref of these plugins, or of all", ValidArgsFunction: a.completeInstalled}
	format := cli.FormatFlag(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&options.Force, "force", false, "replace a folder that was edited by hand, keeping a backup")
	flags.BoolVar(&options.Repin, "repin", false, "move to what the plugin's list now offers from the same repository")
	flags.BoolVar(&options.Trust, "trust", false, "let a trusted plugin run what the update adds or changes")
	flags.BoolVar(&options.DryRun, "dry-run", false, "only show what would change")
	cmd.PreRun = func(*cobra.Command, []string) { a.outputIsJSON = format.IsJSON() }
	cmd.RunE = a.withStore(func(ctx context.Context, s *store.Store, args []string) error {
		updates, err := s.Update(ctx, args, options)
		if updates == nil {
			return err
		}
		reply := struct {
			Plugins []*store.Update `json:"plugins"`
		}{updates}
		return errors.Join(err, a.Show(format, reply, func() {}))
	})
	return cmd
}

// pluginAction makes a command that does one thing to one installed plugin.
func (a *app) pluginAction(verb, short string, act func(ctx context.Context, s *store.Store, name string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeInstalled,
		RunE: a.withStore(func(ctx context.Context, s *store.Store, args []string) error { return act(ctx, s, args[0]) }),
	}
}

func (a *app) actionCommands() []*cobra.Command {
	return []*cobra.Command{
		a.pluginAction("enable", "Load a plugin's skills and code again",
			func(ctx context.Context, s *store.Store, name string) error { return s.SetEnabled(ctx, name, true) }),
		a.pluginAction("disable", "Turn a plugin off, keeping its files",
			func(ctx context.Context, s *store.Store, name string) error { return s.SetEnabled(ctx, name, false) }),
		a.pluginAction("trust", "Let a plugin's MCP servers and services run on this machine",
			func(ctx context.Context, s *store.Store, name string) error { return s.SetTrusted(ctx, name, true) }),
		a.pluginAction("untrust", "Take that trust back; its skills go on working",
			func(ctx context.Context, s *store.Store, name string) error { return s.SetTrusted(ctx, name, false) }),
		a.pluginAction("remove", "Uninstall a plugin; its settings and data stay",
			func(ctx context.Context, s *store.Store, name string) error { return s.Remove(ctx, name) }),
	}
}

func (a *app) syncCommand() *cobra.Command {
	return &cobra.Command{
		Use: "sync", Short: "Restore missing folders, adopt unrecorded ones and repair plugins.json", Args: cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, s *store.Store, _ []string) error { return s.Sync(ctx) }),
	}
}
