package main

import (
	"context"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/httpapi/service"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
)

type serveFlags struct {
	listFlags
	listen    string
	every     time.Duration
	published []string
	hosts     []string
	logFormat string
	logLevel  slog.Level
}

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve [SOURCE...]", Short: "Serve the catalogue and the API, and keep them fresh",
		Long: "Serve the catalogue and the API, and keep them fresh. With no source, serve the lists that the cache holds.",
	}
	var f serveFlags
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8700", "`address` to listen on")
	flags.DurationVar(&f.every, "every", 15*time.Minute, "time between refreshes of a list")
	flags.StringSliceVar(&f.published, "publish-private", nil, "show this private `source` beyond loopback too")
	flags.StringSliceVar(&f.hosts, "host", nil, "host `name` by which a reverse proxy reaches a server on loopback")
	flags.StringVar(&f.logFormat, "log-format", "text", "log `format`: text or json")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "lowest `level` to log: debug, info, warn or error")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.serve(cmd.Context(), &f, args) }
	return cmd
}

func (f *serveFlags) config() (config service.Config, err error) {
	switch options := (&slog.HandlerOptions{Level: f.logLevel}); f.logFormat {
	case "text":
		config.Log = slog.New(slog.NewTextHandler(os.Stderr, options))
	case "json":
		config.Log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	default:
		return config, unchecked.Errorf("--log-format is text or json")
	}
	if f.every <= 0 {
		return config, unchecked.Errorf("--every must be above zero")
	}
	published, err := parseSources(f.published, "")
	if err != nil {
		return config, err
	}
	config.Every, config.Hosts, config.Published = f.every, f.hosts, indexer.Keys(published)
	return config, nil
}

func (a *app) serve(ctx context.Context, f *serveFlags, args []string) error {
	config, err := f.config()
	if err != nil {
		return err
	}
	db, err := a.openCache(&f.listFlags)
	if err != nil {
		return err
	}
	defer db.Close()
	if config.Sources, err = a.sourcesOf(&f.listFlags, args, db); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	config.Crawler = &indexer.Crawler{Git: gitfs.New(a.git), DB: db}
	defer config.Crawler.Git.Close()
	return service.Run(ctx, listener, config)
}
