package indexer

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify"
)

// remotesAtOnce bounds how many repositories one list has open.
const remotesAtOnce = 32

// verifyRemotes covers the entries that live outside the list's tree.
func (r *reading) verifyRemotes(ctx context.Context) error {
	sharing := map[verify.Target][]int{}
	for i, entry := range r.list.Entries {
		if want := entry.Target; want.Kind == verify.TargetGit || want.Kind == verify.TargetNPM {
			// Entries that differ only in their folder share a fetch.
			want.Path, want.Ref, want.SHA = "", cmp.Or(want.SHA, want.Ref), ""
			sharing[want] = append(sharing[want], i)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(remotesAtOnce)
	for want, indexes := range sharing {
		check := r.verifyRepository
		if want.Kind == verify.TargetNPM {
			check = r.verifyPackage
		}
		group.Go(func() error {
			err := check(ctx, want, indexes)
			if ctx.Err() != nil || errors.As(err, new(cacheError)) {
				return cmp.Or(ctx.Err(), err)
			}
			if err != nil {
				r.fail(ctx, want, indexes, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (r *reading) verifyRepository(ctx context.Context, want verify.Target, indexes []int) (err error) {
	remote, err := EntryRemote(r.source, want.URL)
	if err != nil {
		return err
	}
	revision, err := r.git.Resolve(ctx, remote, want.Ref)
	if !source.IsCommit(want.Ref) {
		r.watch(ctx, want.URL, want.Ref)
	}
	if err != nil {
		return err
	}
	if indexes, err = r.unsettled(ctx, revision.Commit, indexes); err != nil || len(indexes) == 0 {
		return err
	}
	files, err := openCommit(ctx, r.git, remote, revision, ".")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, files.Close()) }()
	return r.verifyIn(ctx, files, indexes)
}

// EntryRemote is the repository that an entry's URL means in the list at src,
// under the guards that apply to whatever a list names.
func EntryRemote(src source.Source, url string) (gitfs.Remote, error) {
	remote := gitfs.Remote{URL: url, NamedBy: cmp.Or(src.Folder, src.URL)}
	if !strings.HasPrefix(url, "./") {
		return remote, nil
	}
	remote.URL = filepath.Join(src.Folder, url)
	if src.Folder == "" || !gitfs.IsRepositoryRoot(remote.URL) {
		return remote, &verify.Problem{Kind: verify.Missing, Message: url + " is not a git repository"}
	}
	return remote, nil
}

// look says where an entry's reference stands, and whether that could be learnt.
func (r *reading) look(ctx context.Context, url, name string) (_ cache.Ref, known bool) {
	ref := cache.Ref{URL: url, Name: name}
	remote, err := EntryRemote(r.source, url)
	if err != nil {
		return ref, true
	}
	revision, err := r.git.Resolve(ctx, remote, name)
	ref.Commit = revision.Commit
	return ref, err == nil || errors.Is(err, gitfs.ErrNotFound)
}

// watch makes the next refresh depend on a reference.
func (r *reading) watch(ctx context.Context, url, name string) {
	ref, known := r.look(ctx, url, name)
	if !known {
		r.markPartial()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.basis.Refs = append(r.basis.Refs, ref)
}

// markPartial makes the next refresh look at the remote entries again, whatever has moved.
func (r *reading) markPartial() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.basis.Partial = true
}

// unsettled settles, without a fetch, the entries that the last snapshot verified
// at this commit, and returns the others.
func (r *reading) unsettled(ctx context.Context, commit string, indexes []int) ([]int, error) {
	var rest []int
	for _, i := range indexes {
		last, found := r.lastSeen(i)
		if found && last.Commit == commit {
			var err error
			if last, found, err = r.carryOver(ctx, i, last); err != nil {
				return nil, err
			}
			if found {
				r.entries[i] = last
				continue
			}
		}
		rest = append(rest, i)
	}
	return rest, nil
}

// lastSeen finds what the last snapshot knew of the place that an entry names.
func (r *reading) lastSeen(index int) (cache.Entry, bool) {
	if r.previous == nil {
		return cache.Entry{}, false
	}
	if r.sameFile() {
		return r.previous.Entries[index], r.previous.Entries[index].Commit != ""
	}
	target := r.list.Entries[index].Target
	at := slices.IndexFunc(r.previous.Entries, func(e cache.Entry) bool { return e.Target == target && e.Commit != "" })
	if at < 0 {
		return cache.Entry{}, false
	}
	return r.previous.Entries[at], true
}

func (r *reading) sameFile() bool {
	return r.previous.File == r.list.File && slices.Equal(r.previous.Raw, r.list.Raw)
}

// carryOver brings an earlier result up to today's list, whose entry may have changed.
func (r *reading) carryOver(ctx context.Context, index int, last cache.Entry) (_ cache.Entry, ok bool, err error) {
	last.Stale = false
	if r.sameFile() {
		return last, true, nil
	}
	entry := r.list.Entries[index]
	p := &placed{tree: last.Tree}
	// A path that went through a symlink has to be followed again.
	if last.Dir != entry.Target.Path {
		return last, false, nil
	}
	if err := r.recall(ctx, []*placed{p}); err != nil || p.plugin == nil {
		return last, false, err
	}
	last.Result = r.list.Judge(entry, verify.Found{Place: verify.Place{Dir: last.Dir}, Plugin: p.plugin})
	return last, true, nil
}

// fail records why these entries could not be verified. An outage keeps their last results.
func (r *reading) fail(ctx context.Context, want verify.Target, indexes []int, cause error) {
	problem := problemOf(cause)
	switch problem.Kind {
	case verify.Unreachable, verify.Refused:
		r.markPartial()
	case verify.Missing:
		// A pinned commit may yet be pushed, or its repository come back.
		if source.IsCommit(want.Ref) && r.db != nil {
			r.watch(ctx, want.URL, "")
		}
	default:
	}
	for _, i := range indexes {
		r.entries[i] = cache.Entry{Result: r.judgeProblem(i, problem)}
		if last, found := r.lastSeen(i); found && problem.Kind == verify.Unreachable {
			if last, ok, err := r.carryOver(ctx, i, last); ok && err == nil {
				last.Stale = true
				r.entries[i] = last
			}
		}
	}
}

func problemOf(err error) *verify.Problem {
	if problem, ok := errors.AsType[*verify.Problem](err); ok {
		return problem
	}
	problem := &verify.Problem{Kind: verify.Unreachable, Message: source.Redact(err.Error())}
	switch {
	case errors.Is(err, gitfs.ErrNotFound):
		problem.Kind = verify.Missing
	case errors.Is(err, gitfs.ErrRefused):
		problem.Kind = verify.Refused
	case errors.Is(err, gitfs.ErrTooLarge):
		problem.Kind = verify.TooLarge
	}
	return problem
}
