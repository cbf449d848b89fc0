package transport

import (
	"context"
	"net"
	"strings"

	"github.com/go-git/go-git/v6/plumbing/protocol/packp"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// NewDaemon reads a repository over git://.
func NewDaemon(e source.Endpoint, access Access, idle *Idle) *Pipe {
	hello := packp.GitProtoRequest{
		RequestCommand: "git-upload-pack", Pathname: remotePath(e),
		Host: strings.TrimSuffix(e.HostPort(), ":9418"), ExtraParams: []string{"version=2"},
	}
	return &Pipe{
		idle: idle,
		begin: func(ctx context.Context) (*network.Watch, error) {
			return access.Network.Begin(ctx, e.HostPort(), maxLogins)
		},
		connect: func(ctx context.Context) (duplex, error) {
			conn, err := access.Network.Dial(ctx, e.HostPort(), access.Guard)
			if err != nil {
				return nil, err
			}
			if hello.Encode(conn) != nil {
				_ = conn.Close()
				return nil, fault.ErrInterrupted
			}
			return socket{conn}, nil
		},
	}
}

// remotePath lets /~user/repo start at that user's home, as git does.
func remotePath(e source.Endpoint) string {
	if strings.HasPrefix(e.Path, "/~") {
		return e.Path[1:]
	}
	return e.Path
}

type socket struct{ net.Conn }

func (s socket) abort() { _ = s.Close() }

func (s socket) finish() error {
	s.abort()
	return nil
}
