package main

import (
	"context"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/httpapi"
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
}

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve [SOURCE...]", Short: "Serve the index, and keep it fresh",
		Long: "Serve the index, and keep it fresh. With no source, serve the lists that the cache holds.",
	}
	var f serveFlags
	f.register(cmd)
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:8700", "`address` to listen on")
	cmd.Flags().DurationVar(&f.every, "every", 15*time.Minute, "time between refreshes of a list")
	cmd.Flags().StringSliceVar(&f.published, "publish-private", nil, "show this private `source` beyond loopback too")
	cmd.Flags().StringSliceVar(&f.hosts, "host", nil, "host `name` by which a reverse proxy reaches a server on loopback")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.serve(cmd.Context(), &f, args) }
	return cmd
}

func (a *app) serve(ctx context.Context, f *serveFlags, args []string) error {
	if f.every <= 0 {
		return unchecked.Errorf("--every must be above zero")
	}
	sources, err := a.sources(&f.listFlags, args)
	if err != nil {
		return err
	}
	published, err := indexer.ParseSources(f.published, "")
	if err != nil {
		return unchecked.Errorf("%w", err)
	}
	db, err := a.openCache(&f.listFlags)
	if err != nil {
		return err
	}
	defer db.Close()
	if len(sources) == 0 {
		if sources, err = indexer.CachedSources(ctx, db); err != nil {
			return err
		}
	}
	if len(sources) == 0 {
		return errNoLists
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	log.Info("listening", "url", "http://"+listener.Addr().String())

	crawler := indexer.Crawler{Git: gitfs.New(a.git), DB: db}
	defer crawler.Git.Close()
	var refreshing sync.WaitGroup
	defer refreshing.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	refreshing.Go(func() { crawler.Run(ctx, sources, f.every, log) })

	visible := cache.Scope{PublicOnly: !httpapi.IsLoopback(listener.Addr()) || len(f.hosts) > 0, Named: indexer.Keys(published)}
	return httpapi.Serve(ctx, listener, httpapi.NewHandler(db, httpapi.Options{Visible: visible, Hosts: f.hosts, Log: log}))
}
