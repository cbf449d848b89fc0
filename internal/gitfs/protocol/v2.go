package protocol

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v6/plumbing"
	"github.com/go-git/go-git/v6/plumbing/protocol/packp"
	"github.com/go-git/go-git/v6/plumbing/protocol/packp/sideband"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
)

func (c *Conn) command(ctx context.Context, server *advertisement, name string, args packp.CommandArgs, read func(*bufio.Reader) error) error {
	var body bytes.Buffer
	if err := (&packp.CommandRequest{Command: name, Args: args}).Encode(&body); err != nil {
		return err
	}
	return c.Send(ctx, Request{Body: body.Bytes(), V2: true, Guess: server.guess}, read)
}

func (c *Conn) listRefs(ctx context.Context, server *advertisement, names []string) (refs map[string]pack.ID, err error) {
	err = c.command(ctx, server, "ls-refs", &packp.LsRefsArgs{Peel: true, RefPrefixes: names}, func(r *bufio.Reader) (err error) {
		refs, err = readRefs(c.reply(r, maxRefBytes), names)
		return err
	})
	return refs, err
}

// readRefs stands in for go-git's decoder, which keeps every ref and takes a
// listing that was cut short for a whole one.
func readRefs(r *reply, names []string) (map[string]pack.ID, error) {
	refs := map[string]pack.ID{}
	return refs, r.section(func(line string) error {
		hash, rest, _ := strings.Cut(line, " ")
		name, attributes, _ := strings.Cut(rest, " ")
		if _, peeled, ok := strings.Cut(" "+attributes, " peeled:"); ok {
			hash, _, _ = strings.Cut(peeled, " ")
		}
		id, ok := pack.ParseID(hash)
		if !ok {
			return ErrUnspoken
		}
		if slices.Contains(names, name) {
			refs[name] = id
		}
		return nil
	})
}

// want is one fetch. Shallow and filter apply where the server offers them.
type want struct {
	ids             []pack.ID
	shallow, filter bool
	limit           int64
}

func hashes(ids []pack.ID) []plumbing.Hash {
	out := make([]plumbing.Hash, len(ids))
	for i, id := range ids {
		out[i] = id.Hash()
	}
	return out
}

func (c *Conn) fetch(ctx context.Context, server *advertisement, store *pack.Store, w want) error {
	args := &packp.FetchArgs{Wants: hashes(w.ids), Done: true, NoProgress: true, OFSDelta: true}
	if w.shallow && server.shallow {
		args.Deepen = 1
	}
	if w.filter && server.filter {
		args.Filter = packp.FilterBlobNone()
	}
	return c.command(ctx, server, "fetch", args, func(from *bufio.Reader) error {
		r := c.reply(from, pack.MaxBytes)
		if err := r.skipToPack(); err != nil {
			return err
		}
		return r.readPack(sideband.NewDemuxer(sideband.Sideband64k, r), store, w.limit)
	})
}

// skipToPack passes the sections before a pack, none of which matters to a fetch
// that keeps no history.
func (r *reply) skipToPack() error {
	for {
		line, ok, err := r.line()
		hash, _ := strings.CutPrefix(strings.TrimPrefix(line, "un"), "shallow ")
		_, isShallow := pack.ParseID(hash)
		switch {
		case err != nil:
			return err
		case line == "packfile" || line == "NAK":
			return nil
		case ok && line != "shallow-info" && !isShallow:
			return ErrUnspoken
		}
	}
}

func (r *reply) readPack(data io.Reader, store *pack.Store, limit int64) error {
	return pack.Read(packData{data, r}, store, limit)
}

// packData words the errors that come in place of a pack's bytes.
type packData struct {
	from  io.Reader
	reply *reply
}

func (d packData) Read(p []byte) (int, error) {
	n, err := d.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = d.reply.explain(err)
	}
	return n, err
}
