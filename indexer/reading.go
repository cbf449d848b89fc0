package indexer

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"testing/fstest"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// reading is one pass over one list.
type reading struct {
	git    *gitfs.Session
	source source.Source
	// db is nil when nothing is to be remembered, as in a lint.
	db   *cache.DB
	keep func(treeHash string, files fs.FS) error
	// checkout, if set, is a repository on disk that stands in for the source's.
	checkout string

	// previous is the last snapshot, if it was made under today's rules.
	previous *cache.Snapshot
	list     *verify.List
	entries  []cache.Entry

	mu    sync.Mutex
	basis cache.Basis
}

// Check verifies the list in files, which came from src, and remembers nothing.
func Check(ctx context.Context, git *gitfs.Session, src source.Source, files *Files) (*verify.List, *cache.Snapshot, error) {
	r := &reading{git: git, source: src}
	snapshot, err := r.whole(ctx, files)
	return r.list, snapshot, err
}

// sinceLast returns the list's new snapshot, or nil if the last one still holds.
func (r *reading) sinceLast(ctx context.Context) (*cache.Snapshot, error) {
	last, basis, err := r.db.Basis(ctx, r.source.Key())
	if err != nil && !errors.Is(err, cache.ErrNotFound) {
		return nil, cacheError{err}
	}
	usable := !last.CheckedAt.IsZero() && basis.Rules == verify.RulesVersion
	revision, moved, err := r.poll(ctx, basis.Refs)
	if err != nil {
		return nil, err
	}
	sameCommit := usable && revision.Commit != "" && revision.Commit == last.Commit && (last.Private || !revision.Private)
	if sameCommit && !moved && !basis.Partial {
		return nil, nil
	}
	if usable {
		if r.previous, err = r.db.Snapshot(ctx, last.ID); err != nil {
			return nil, cacheError{err}
		}
	}
	if last.CheckedAt.IsZero() {
		ctx = gitfs.Patiently(ctx)
	}
	// Our copy of such a file lacks the credentials, and so the findings about them.
	if sameCommit && !namesCredentials(r.previous.Entries) {
		return r.remotesOnly(ctx)
	}
	return r.at(ctx, revision)
}

// repository is where the list is kept; its URL is empty for a plain folder.
func (r *reading) repository() (remote gitfs.Remote, ref string) {
	switch {
	case r.checkout != "":
		return gitfs.Remote{URL: r.checkout}, ""
	case r.source.Folder != "" && gitfs.IsRepositoryRoot(r.source.Folder):
		return gitfs.Remote{URL: r.source.Folder}, ""
	default:
		return gitfs.Remote{URL: r.source.URL}, r.source.Ref
	}
}

// poll asks, all at once, where the list and its entries' references stand.
// The session remembers the answers for the rest of the reading.
func (r *reading) poll(ctx context.Context, refs []cache.Ref) (revision gitfs.Revision, moved bool, err error) {
	var anyMoved atomic.Bool
	var group errgroup.Group
	group.SetLimit(remotesAtOnce)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if remote, ref := r.repository(); remote.URL != "" {
		group.Go(func() (err error) {
			if revision, err = r.git.Resolve(ctx, remote, ref); err != nil {
				cancel()
			}
			return err
		})
	}
	for _, ref := range refs {
		group.Go(func() error {
			if now, known := r.look(ctx, ref.URL, ref.Name); !known || now != ref {
				anyMoved.Store(true)
			}
			return nil
		})
	}
	err = group.Wait()
	return revision, anyMoved.Load(), err
}

func (r *reading) at(ctx context.Context, revision gitfs.Revision) (_ *cache.Snapshot, err error) {
	var files *Files
	if remote, _ := r.repository(); remote.URL == "" {
		files, err = openFolder(r.source.Folder)
	} else {
		files, err = openCommit(ctx, r.git, remote, revision, r.source.Dir)
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, files.Close()) }()
	snapshot, err := r.whole(ctx, files)
	if err != nil {
		return nil, err
	}
	// A half-saved file must not wipe out what the list offered a moment ago.
	if fault, found := firstError(r.list.Findings); found && len(r.list.Entries) == 0 {
		return nil, unreadableError{fault}
	}
	if namesCredentials(snapshot.Entries) {
		snapshot.Raw = source.RedactJSON(snapshot.Raw)
	}
	return snapshot, nil
}

func namesCredentials(entries []cache.Entry) bool {
	return slices.ContainsFunc(entries, func(e cache.Entry) bool {
		return slices.ContainsFunc(e.Findings, func(f verify.Finding) bool { return f.Rule == rule.SourceCredentials.ID })
	})
}

// whole reads the list in files and verifies every entry.
func (r *reading) whole(ctx context.Context, files *Files) (_ *cache.Snapshot, err error) {
	if files.Commit != "" && r.previous == nil {
		if err := prefetchIfSmall(files.FS); err != nil {
			return nil, err
		}
	}
	if r.list, err = verify.ReadSource(files.FS, r.origin()); err != nil {
		return nil, err
	}
	r.entries = make([]cache.Entry, len(r.list.Entries))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.verifyLocal(ctx, files) })
	group.Go(func() error { return r.verifyRemotes(ctx) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return r.snapshot(files.Commit, files.Private, r.list.Findings), nil
}

// remotesOnly verifies again, without fetching the list, the entries that live elsewhere.
func (r *reading) remotesOnly(ctx context.Context) (_ *cache.Snapshot, err error) {
	if r.list, err = verify.ReadList(fstest.MapFS{r.previous.File: {Data: r.previous.Raw}}, r.origin()); err != nil {
		return nil, err
	}
	r.entries = slices.Clone(r.previous.Entries)
	if err := r.verifyRemotes(ctx); err != nil {
		return nil, err
	}
	return r.snapshot(r.previous.Commit, r.previous.Private, r.previous.Findings), nil
}

func (r *reading) origin() verify.Origin { return verify.Origin{URL: source.Redact(r.source.URL)} }

func (r *reading) snapshot(commit string, private bool, findings []verify.Finding) *cache.Snapshot {
	r.basis.Rules = verify.RulesVersion
	slices.SortFunc(r.basis.Refs, func(a, b cache.Ref) int { return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Name, b.Name)) })
	r.basis.Refs = slices.Compact(r.basis.Refs)
	return &cache.Snapshot{
		Marketplace: cache.Marketplace{
			Key: r.source.Key(), Source: r.source.String(), Local: r.source.Local(),
			Name: r.list.Name, DisplayName: r.list.DisplayName, Description: r.list.Description, File: r.list.File,
			Commit: commit, Private: private || r.checkout != "",
		},
		Findings: findings,
		Entries:  r.entries,
		Raw:      r.list.Raw,
		Basis:    r.basis,
	}
}

// unreadableError is a list from which no entry could be read.
type unreadableError struct{ cause verify.Finding }

func (e unreadableError) Error() string { return e.cause.Position() + ": " + e.cause.Message }

func firstError(findings []verify.Finding) (verify.Finding, bool) {
	for _, finding := range findings {
		if finding.Severity == verify.Error {
			return finding, true
		}
	}
	return verify.Finding{}, false
}
