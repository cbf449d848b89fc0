package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cmd/internal/cli"
	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/store/chamber"
	"github.com/marketplace-index/marketplace-index/internal/store/extensions"
	"github.com/marketplace-index/marketplace-index/internal/store/pack"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

// extensionApp holds the settings of the extension commands.
type extensionApp struct {
	*app
	hostDir, hostVersion string
}

func (a *app) extensionCommand() *cobra.Command {
	e := &extensionApp{app: a}
	group := cli.Group("extension", "Manage OpenChamber extensions", e.add(), e.list(), e.update(), e.remove(), e.pack())
	group.PersistentFlags().StringVar(&e.hostDir, "openchamber-dir", "", "OpenChamber's data `folder` (default: $OPENCHAMBER_DATA_DIR, else ~/.config/openchamber)")
	return group
}

// withInstaller makes the body of a command that works on OpenChamber's data folder.
func (e *extensionApp) withInstaller(run func(ctx context.Context, in *extensions.Installer, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		hostDir, errHost := chamber.Locate(e.hostDir)
		dir, err := datadir.Locate(e.dataDir)
		if err := errors.Join(errHost, err); err != nil {
			return err
		}
		lists := store.New(catalog.Options{
			Dir: dir, Kind: verify.KindExtension, IndexURL: e.indexURL, Offline: e.offline, AllowHosts: e.allowHosts, Progress: e.Progress, Warn: e.Warn,
		}, e.say)
		git := gitfs.New(gitfs.Options{Offline: e.offline, AllowHosts: e.allowHosts})
		in := &extensions.Installer{Dir: hostDir, HostVersion: e.hostVersion, Git: git.Session(), Catalog: lists.Catalog, Out: e.Out, Warn: e.Warn}
		return errors.Join(run(cmd.Context(), in, args), git.Close(), lists.Close())
	}
}

func (e *extensionApp) add() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME[@LIST]|FOLDER|ZIP|URL[#REF]", Short: "Install an extension; you then approve it in OpenChamber", Args: cobra.ExactArgs(1),
		Example: "  iva extension add ./my-extension\n  iva extension add hello-1.0.0.zip\n  iva extension add 'https://github.com/you/hello.git#v1'",
		RunE:    e.withInstaller(func(ctx context.Context, in *extensions.Installer, args []string) error { return in.Add(ctx, args[0]) }),
	}
	cli.HostVersionFlag(cmd, &e.hostVersion)
	return cmd
}

func (e *extensionApp) list() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show the installed extensions, or those that your lists offer", Args: cobra.NoArgs}
	format := cli.FormatFlag(cmd)
	available := cmd.Flags().Bool("available", false, "show what your lists offer")
	cmd.RunE = e.withInstaller(func(ctx context.Context, in *extensions.Installer, _ []string) error {
		if *available {
			return e.listAvailable(ctx, in, format)
		}
		statuses, err := in.List(ctx)
		if err != nil {
			return err
		}
		reply := struct {
			Extensions []extensions.Status `json:"extensions"`
		}{statuses}
		return e.Show(format, reply, func() { e.printInstalled(statuses) })
	})
	return cmd
}

func (e *extensionApp) printInstalled(statuses []extensions.Status) {
	if len(statuses) == 0 {
		e.Out.Linef("No extensions are installed.")
		return
	}
	rows := [][]term.Text{term.Heading("ID", "VERSION", "PERMISSIONS", "SOURCE", "STATE")}
	for _, s := range statuses {
		rows = append(rows, []term.Text{term.Bold.Of(s.ID), term.Plain(s.Version), term.Plain(strings.Join(s.Permissions, ", ")), term.Plain(s.Source), term.Plain(s.State())})
	}
	e.Out.Table(rows)
}

func (e *extensionApp) listAvailable(ctx context.Context, in *extensions.Installer, format *cli.Format) error {
	lists, err := in.Catalog()
	if err != nil {
		return err
	}
	listing, err := lists.Available(ctx)
	if err != nil {
		return err
	}
	if conditions := listing.Marketplaces.Conditions(); conditions != "" {
		e.Warn(conditions)
	}
	return e.Show(format, listing, func() { e.printOffers(listing.Plugins) })
}

func (e *extensionApp) printOffers(offers []catalog.Offer) {
	if len(offers) == 0 {
		e.Out.Linef("Your lists offer no extensions; `iva plugin marketplace add` adds a list or an extension's repository.")
		return
	}
	rows := [][]term.Text{term.Heading("NAME", "VERSION", "LIST", "INSTALLS", "PERMISSIONS")}
	for _, o := range offers {
		verdict := report.Verdict(o.Clients[verify.OpenChamber])
		rows = append(rows, []term.Text{term.Bold.Of(o.Name), term.Plain(o.Version), term.Plain(o.Marketplace), verdict, term.Plain(strings.Join(o.Permissions, ", "))})
	}
	e.Out.Table(rows)
}

func (e *extensionApp) update() *cobra.Command {
	cmd := &cobra.Command{Use: "update [ID...]", Short: "Move extensions from git to a higher version", ValidArgsFunction: e.completeIDs}
	format := cli.FormatFlag(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what would change")
	cli.HostVersionFlag(cmd, &e.hostVersion)
	cmd.RunE = e.withInstaller(func(ctx context.Context, in *extensions.Installer, ids []string) error {
		if format.IsJSON() {
			in.Out = e.Err
		}
		updates, err := in.Update(ctx, ids, *dryRun)
		if updates == nil {
			return err
		}
		reply := struct {
			Extensions []extensions.Update `json:"extensions"`
		}{updates}
		return errors.Join(err, e.Show(format, reply, func() {}))
	})
	return cmd
}

func (e *extensionApp) remove() *cobra.Command {
	return &cobra.Command{
		Use: "remove ID|PATH", Short: "Remove an extension with its grants and tokens; your own folder stays", Args: cobra.ExactArgs(1), ValidArgsFunction: e.completeIDs,
		RunE: e.withInstaller(func(ctx context.Context, in *extensions.Installer, args []string) error {
			return in.Remove(ctx, args[0])
		}),
	}
}

// completeIDs offers nothing after an error, for which a prompt has no room.
func (e *extensionApp) completeIDs(cmd *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if dir, err := chamber.Locate(e.hostDir); err == nil {
		all, _ := dir.Read(cmd.Context())
		for _, x := range all {
			ids = append(ids, x.ID)
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func (e *extensionApp) pack() *cobra.Command {
	cmd := &cobra.Command{Use: "pack [FOLDER]", Short: "Write a reproducible zip of what an extension ships", Args: cobra.MaximumNArgs(1)}
	format := cli.FormatFlag(cmd)
	output := cmd.Flags().StringP("output", "o", "", "the zip's `path` (default: ID-VERSION.zip)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		packed, err := pack.Write(append(args, ".")[0], *output)
		for _, finding := range packed.Findings {
			report.PrintFinding(e.Err, finding)
		}
		if err != nil {
			return err
		}
		return e.Show(format, packed, func() {
			for _, name := range packed.Files {
				e.Out.Linef("  %s", name)
			}
			e.Out.Linef("wrote %s: %s, %d bytes", packed.Path, term.Count(len(packed.Files), "file", "files"), packed.Bytes)
		})
	}
	return cmd
}
