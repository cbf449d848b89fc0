// Iva is the plugin manager of the Iva agent.
package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/agentbuild"
	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/process"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

// app holds the settings that every command shares.
type app struct {
	cli.Console
	dataDir    string
	indexURL   string
	offline    bool
	silence    time.Duration
	agentDir   string
	restart    string
	allowHosts []string
	// outputIsJSON keeps a command's running account off standard output.
	outputIsJSON bool
}

func main() {
	process.KeepIfAsked()
	a := &app{Console: cli.NewConsole()}
	if err := a.handOver(os.Args[1:]); err != nil {
		a.Warn("iva: " + err.Error())
		os.Exit(int(cli.ErrUnchecked))
	}
	os.Exit(cli.Run(a.rootCommand(), a.Console))
}

func (a *app) rootCommand() *cobra.Command {
	root := cli.Group("iva", "Find, install and run plugins of the Iva agent", a.pluginCommand(), a.extensionCommand(), a.doctorCommand(), a.rebuildCommand())
	flags := root.PersistentFlags()
	flags.StringVar(&a.dataDir, "data-dir", "", "data `folder` (default: Iva's, else ~/.local/share/iva)")
	flags.StringVar(&a.indexURL, "index-url", "", "read lists through the index at this `URL` or folder")
	flags.BoolVar(&a.offline, "offline", false, "use no network")
	flags.DurationVar(&a.silence, "timeout", catalog.DefaultSilence, "give up on the network after this much silence")
	flags.StringVar(&a.agentDir, "agent-dir", "", "the agent's eve project: the `folder` to build plugins' code into")
	flags.StringVar(&a.restart, "restart-command", "", "shell `command` that restarts the agent after a build")
	cli.AllowHostFlag(flags, &a.allowHosts)
	cli.NewSettings(root, "data-dir", "index-url", "offline", "timeout", "allow-host", "agent-dir", "restart-command")
	return root
}

func (a *app) pluginCommand() *cobra.Command {
	group := cli.Group("plugin", "Manage plugins; alone, show what is installed", a.actionCommands()...)
	group.AddCommand(a.addCommand(), a.listCommand(), a.searchCommand(), a.infoCommand(), a.updateCommand(), a.syncCommand())
	group.AddCommand(a.fetchCommand(), a.cacheCommand(), a.marketplaceCommand(), a.runCommand(), a.proxyCommand())
	return a.listing(group)
}

// withStore makes the body of a command that works on the data folder.
func (a *app) withStore(run func(ctx context.Context, s *store.Store, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := datadir.Locate(a.dataDir)
		if err != nil {
			return err
		}
		s := store.New(catalog.Options{
			Dir: dir, IndexURL: a.indexURL, Offline: a.offline, Silence: a.silence, AllowHosts: a.allowHosts, Progress: a.Progress, Warn: a.Warn,
		}, a.say)
		s.Ask, s.Installation = term.Confirm, a.installation(dir)
		s.Agent = agentbuild.Agent{Project: a.agentDir, Dir: dir, Restart: a.restart, Log: a.Warn}
		return errors.Join(run(cmd.Context(), s, args), s.Close())
	}
}

// withCatalog makes the body of a command that needs only the owner's lists.
func (a *app) withCatalog(run func(ctx context.Context, lists *catalog.Catalog, args []string) error) func(*cobra.Command, []string) error {
	return a.withStore(func(ctx context.Context, s *store.Store, args []string) error {
		lists, err := s.Catalog()
		if err != nil {
			return err
		}
		return run(ctx, lists, args)
	})
}

func (a *app) say(line string) {
	if a.outputIsJSON {
		a.Err.Linef("%s", line)
	} else {
		a.Out.Linef("%s", line)
	}
}
