package gitfs

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/gitconfig"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// Session is one run. It asks for each ref once, remembers dead hosts, and shares
// fetches between the open trees of a repository. It is safe for concurrent use.
type Session struct {
	client       *Client
	network      *network.Session
	keyring      gitconfig.Keyring
	oldServers   sync.Map // host:port to *atomic.Bool
	repositories memo[string, *repository]
}

// Session starts a run. It needs no closing.
func (c *Client) Session() *Session { return &Session{client: c, network: c.network.Session()} }

// Revision is what a ref stands for.
type Revision struct {
	Commit string
	// Private says that credentials or ssh were used. For a full commit, which
	// takes no request, only [Tree.Private] knows for sure.
	Private bool
}

// origin is where a repository's objects come from: a server, or the disk.
type origin interface {
	Refs(ctx context.Context, names []string) (map[string]pack.ID, error)
	FetchCommit(ctx context.Context, store *pack.Store, commit pack.ID, whole bool) error
	FetchBlobs(ctx context.Context, store *pack.Store, ids []pack.ID, limit int64) error
	Private() bool
}

// repository is a session's view of one location.
type repository struct {
	origin origin
	refs   memo[string, pack.ID]
	tips   sync.Map // the commits that refs stood for

	mu      sync.Mutex
	handles int
	objects *objects // nil without handles
}

func (s *Session) repository(ctx context.Context, r Remote) (*repository, error) {
	at, err := s.locate(r)
	if err != nil {
		return nil, err
	}
	return s.repositories.get(ctx, at.key, func() (*repository, error) { return &repository{origin: at.connect()}, nil })
}

// Resolve finds the commit of a ref: empty or HEAD, a tag, a branch, refs/... or
// origin/branch, in git's order. A full commit is itself, and takes no request.
func (s *Session) Resolve(ctx context.Context, r Remote, ref string) (Revision, error) {
	repo, err := s.repository(ctx, r)
	if err != nil {
		return Revision{}, err
	}
	commit, ok := pack.ParseID(ref)
	if !ok {
		ref = cmp.Or(ref, "HEAD")
		if commit, err = repo.refs.get(ctx, ref, func() (pack.ID, error) { return repo.resolve(ctx, ref) }); err != nil {
			return Revision{}, err
		}
	}
	return Revision{Commit: commit.String(), Private: repo.origin.Private()}, nil
}

func (r *repository) resolve(ctx context.Context, ref string) (pack.ID, error) {
	if !source.ValidRef(ref) || len(ref) > source.MaxLength {
		return pack.ID{}, fault.New(ErrNotFound, "%.100q is not the name of a branch or tag", ref)
	}
	names := candidates(ref)
	refs, err := r.origin.Refs(ctx, names)
	if err != nil {
		return pack.ID{}, err
	}
	for _, name := range names {
		if commit, ok := refs[name]; ok {
			r.tips.Store(commit, true)
			return commit, nil
		}
	}
	switch {
	case ref == "HEAD":
		return pack.ID{}, fault.New(ErrNotFound, "the repository is empty, or its default branch is missing")
	case len(ref) >= 7 && strings.Trim(ref, "0123456789abcdefABCDEF") == "":
		return pack.ID{}, fault.New(ErrNotFound, "the repository has no branch or tag %.100q; a commit needs all 40 digits", ref)
	}
	return pack.ID{}, fault.New(ErrNotFound, "the repository has no branch or tag %.100q", ref)
}

// candidates are the refs that a name may mean, in the order of gitrevisions(7),
// and then what origin/name would mean in a clone.
func candidates(ref string) []string {
	if ref == "HEAD" || ref == "origin/HEAD" {
		return []string{"HEAD"}
	}
	var names []string
	if strings.HasPrefix(ref, "refs/") {
		names = append(names, ref)
	}
	names = append(names, "refs/"+ref, "refs/tags/"+ref, "refs/heads/"+ref, "refs/remotes/"+ref, "refs/remotes/"+ref+"/HEAD")
	if branch, ok := strings.CutPrefix(strings.TrimPrefix(ref, "refs/remotes/"), "origin/"); ok {
		names = append(names, "refs/heads/"+branch)
	}
	return names
}

// Open fetches the folders of a full commit. The tree's reads use ctx.
func (s *Session) Open(ctx context.Context, r Remote, commit string) (*Tree, error) {
	repo, err := s.repository(ctx, r)
	if err != nil {
		return nil, err
	}
	id, ok := pack.ParseID(commit)
	if !ok {
		return nil, fault.New(ErrNotFound, "%.100q is not a commit of 40 hex digits", commit)
	}
	ctx, cancel := context.WithCancel(ctx)
	h := &handle{ctx: ctx, commit: id, objects: repo.hold(&s.client.budget)}
	h.close = sync.OnceValue(func() error {
		cancel()
		return repo.release()
	})
	_, wasTip := repo.tips.Load(id)
	root, err := h.objects.root(ctx, id, wasTip)
	if err != nil {
		_ = h.close()
		return nil, err
	}
	return &Tree{handle: h, root: root, owner: true}, nil
}

func (r *repository) hold(budget *pack.Budget) *objects {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.handles++; r.objects == nil {
		r.objects = &objects{origin: r.origin, store: pack.NewStore(budget), flights: map[pack.ID]chan struct{}{}}
	}
	return r.objects
}

func (r *repository) release() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.handles--; r.handles > 0 {
		return nil
	}
	store := r.objects.store
	r.objects = nil
	return store.Close()
}

// Client is the client that started the session.
func (s *Session) Client() *Client { return s.client }
