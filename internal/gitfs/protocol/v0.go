package protocol

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v6/plumbing/format/pktline"
	"github.com/go-git/go-git/v6/plumbing/protocol/packp"
	"github.com/go-git/go-git/v6/plumbing/protocol/packp/sideband"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
)

// oldRefs asks again if the listing was read for other names.
func (c *Conn) oldRefs(ctx context.Context, server *advertisement, names []string) (_ map[string]pack.ID, err error) {
	if !slices.Equal(server.asked, names) {
		if server, err = c.handshake(ctx, names); err != nil {
			return nil, err
		}
	}
	if server.v2 {
		return c.listRefs(ctx, server, names)
	}
	return server.refs, nil
}

// fetchOld gets a commit whole. Some servers send only what a ref points at, and
// from those an older commit comes as it does for git clone: with all history.
func (c *Conn) fetchOld(ctx context.Context, server *advertisement, store *pack.Store, commit pack.ID) error {
	if len(server.tips) == 0 {
		return ErrUnwanted
	}
	tip, isTip := server.tips[commit]
	if !isTip {
		tip = commit
	}
	err := c.upload(ctx, server, store, want{ids: []pack.ID{tip}, shallow: true})
	if !errors.Is(err, ErrUnwanted) || server.offers("allow-reachable-sha1-in-want") {
		return err
	}
	if server, err = c.handshake(ctx, nil); err != nil {
		return err
	}
	if len(server.tips) == 0 {
		return ErrUnwanted
	}
	if err := c.upload(ctx, server, store, want{ids: slices.Collect(maps.Values(server.tips))}); err != nil {
		return err
	}
	if _, ok := store.Get(commit); !ok {
		return ErrUnwanted
	}
	return nil
}

func (c *Conn) upload(ctx context.Context, server *advertisement, store *pack.Store, w want) error {
	request := packp.UploadRequest{Wants: hashes(w.ids)}
	for _, capability := range []string{"side-band-64k", "ofs-delta", "no-progress", "shallow"} {
		if server.offers(capability) {
			request.Capabilities.Add(capability)
		}
	}
	if w.shallow && server.shallow {
		request.Depth.Deepen = 1
	}
	var body bytes.Buffer
	if err := request.Encode(&body); err != nil {
		return err
	}
	_, _ = pktline.WriteString(&body, "done\n")
	return c.Send(ctx, Request{Body: body.Bytes()}, func(from *bufio.Reader) error {
		r := c.reply(from, pack.MaxBytes)
		if err := r.skipToPack(); err != nil {
			return err
		}
		var data io.Reader = r
		if server.offers("side-band-64k") {
			data = sideband.NewDemuxer(sideband.Sideband64k, r)
		}
		return r.readPack(data, store, pack.MaxBytes)
	})
}
