// Marketplace-index crawls, verifies, serves and lints agent plugin marketplaces.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
)

// app holds the settings that every command shares.
type app struct {
	cli.Console
	settings *cli.Settings
	git      gitfs.Options
}

func main() {
	a := &app{Console: cli.NewConsole()}
	os.Exit(cli.Run(a.rootCommand(), a.Console))
}

func (a *app) rootCommand() *cobra.Command {
	root := cli.Group("marketplace-index", "Index, verify and lint agent plugin marketplaces",
		a.lintCommand(), a.explainCommand(), a.pinCommand(), a.initCommand(),
		a.convertCommand(), a.crawlCommand(), a.serveCommand(), a.exportCommand())
	flags := root.PersistentFlags()
	flags.BoolVar(&a.git.Offline, "offline", false, "use no network")
	flags.IntVar(&a.git.PerHost, "per-host", gitfs.DefaultPerHost, "most `requests` to one host at once")
	flags.DurationVar(&a.git.Silence, "timeout", gitfs.DefaultSilence, "give up on a host after this much silence")
	cli.AllowHostFlag(flags, &a.git.AllowHosts)
	a.settings = cli.NewSettings(root, "offline", "per-host", "timeout", "allow-host",
		"db", "sources", "from", "listen", "every", "publish-private", "host", "log-format", "log-level")
	return root
}
