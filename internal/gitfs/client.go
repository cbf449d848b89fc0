// Package gitfs turns a ref into a commit, and a commit into an [io/fs.FS],
// without cloning.
//
// Opening a commit fetches its folders; files follow on demand, in batches. It
// uses the user's git set-up, never prompts, and gives up on silence. What a list
// names cannot reach the disk outside that list or a private address. Error texts
// are short sentences without credentials; an error that matches none of the Err
// values says nothing about the repository.
package gitfs

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/gitconfig"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/local"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/transport"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

var (
	// ErrNotFound is a repository, ref or commit that is not there.
	ErrNotFound = fault.ErrNotFound
	// ErrRefused is what a guard forbids.
	ErrRefused = fault.ErrRefused
	// ErrTooLarge is a repository or file past a limit.
	ErrTooLarge = fault.ErrTooLarge
	// ErrOffline is a request that [Options.Offline] kept from being made.
	ErrOffline = fault.ErrOffline
)

// The defaults of Options.
const (
	DefaultPerHost = 64
	DefaultSilence = 15 * time.Second
)

// Options are a client's settings. The zero value is ready.
type Options struct {
	// Offline opens no socket and starts no ssh. Repositories on disk still work.
	Offline bool
	// AllowHosts, each a host or host:port, may be named by any list even if private.
	AllowHosts []string
	// PerHost is the most requests that one host gets at once.
	PerHost int
	// Silence fails a request that gets no byte for this long.
	Silence time.Duration
	// Patience, if longer, replaces Silence under [Patiently].
	Patience time.Duration

	lookup func(ctx context.Context, host string) ([]netip.Addr, error)
}

// Patiently marks work for which no cached copy can stand in. A host that has
// answered in the session then gets [Options.Patience], as it may be preparing a pack.
func Patiently(ctx context.Context) context.Context { return network.Patiently(ctx) }

// Remote is a repository, and who asks for it.
type Remote struct {
	// URL is a git URL, file:// or an absolute folder.
	URL string
	// NamedBy is the URL or folder of the list that names it, and turns the guards
	// on. It is empty when the user typed the URL.
	NamedBy string
}

// Client holds what runs share: connections, git's configuration and a memory budget.
type Client struct {
	options Options
	network *network.Network
	config  func() (*gitconfig.Config, error)
	budget  pack.Budget
	idle    transport.Idle
}

// New is cheap: git's configuration is read once, when first needed.
func New(options Options) *Client {
	return &Client{
		options: options,
		network: network.New(network.Policy{
			Offline:  options.Offline,
			PerHost:  cmp.Or(max(options.PerHost, 0), DefaultPerHost),
			Silence:  cmp.Or(max(options.Silence, 0), DefaultSilence),
			Patience: options.Patience,
			Lookup:   options.lookup,
		}),
		config: sync.OnceValues(func() (*gitconfig.Config, error) { return gitconfig.Load(context.Background()) }),
	}
}

// Close ends idle connections and their processes. Trees are closed by their owners.
func (c *Client) Close() error {
	c.network.Close()
	c.idle.Close()
	return nil
}

// Get fetches an http or https URL under the same guards, time-outs and retries
// as git's requests, without git's credentials or insteadOf. Any status but 2xx
// and 304 is an error. The caller limits and closes the body.
func (c *Client) Get(ctx context.Context, r Remote, header http.Header) (*http.Response, error) {
	target, err := url.Parse(r.URL)
	if err != nil || target.Hostname() == "" || target.Scheme != source.HTTPS && target.Scheme != source.HTTP {
		return nil, fault.New(ErrRefused, "only http and https URLs can be downloaded")
	}
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	access := transport.Access{Network: c.network.Session(), Config: config}
	if r.NamedBy != "" {
		access.Guard, _ = c.guardFor(config, cloneURL(r.NamedBy))
	}
	return transport.Get(ctx, access, *target, header)
}

// IsRepositoryRoot reports whether folder is a bare repository or the top of a work tree.
func IsRepositoryRoot(folder string) bool {
	_, ok := local.At(folder)
	return ok
}
