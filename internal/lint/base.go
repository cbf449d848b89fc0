package lint

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/lint/change"
	"github.com/marketplace-index/marketplace-index/internal/lint/repair"
	"github.com/marketplace-index/marketplace-index/internal/lint/target"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
)

// compare leaves in r only the findings that the base lacks, and adds what changed for users.
func (l *Linter) compare(ctx context.Context, now *checked, r *report.Report) error {
	base, err := l.target.At(ctx, l.git, l.Base)
	if err != nil {
		return err
	}
	defer base.Close()
	then, err := l.checkAgainst(ctx, base.Target)
	if errors.Is(err, errNothing) {
		then, err = &checked{Target: base.Target}, nil
	}
	if err != nil {
		return err
	}
	r.Base = &report.Base{Ref: l.Base, Commit: base.Commit}
	r.Findings, r.Base.Known = split(r, l.reportOf(then))
	r.Base.Changes, err = change.Between(l.side(ctx, then), l.side(ctx, now))
	return err
}

// split tells the findings that are new in now from those known in then.
func split(now, then *report.Report) (fresh, known []report.Finding) {
	before := map[string]verify.Severity{}
	for _, f := range then.Findings {
		before[f.Fingerprint] = f.Severity
	}
	fresh, known = []report.Finding{}, []report.Finding{}
	for _, f := range now.Findings {
		severity, was := before[f.Fingerprint]
		worse := f.Severity == verify.Error && severity != verify.Error
		// That neither could be reached does not make a new source as good as the old one.
		if !was || worse || f.Unchecked() && sourceOf(now, f.Entry) != sourceOf(then, f.Entry) {
			fresh = append(fresh, f)
		} else {
			known = append(known, f)
		}
	}
	return fresh, known
}

func sourceOf(r *report.Report, name string) verify.Target {
	if i := slices.IndexFunc(r.Entries, func(e report.Entry) bool { return e.Name == name }); i >= 0 {
		return r.Entries[i].Target
	}
	return verify.Target{}
}

func (l *Linter) side(ctx context.Context, c *checked) change.Side {
	committed := sync.OnceValues(func() (fs.FS, error) { return asCommitted(ctx, c.Target) })
	return change.Side{Name: c.listName(), Entries: c.entries, Hash: func(e cache.Entry) (string, error) {
		if e.Target.Kind == verify.TargetLocal {
			files, err := committed()
			if err != nil {
				return "", err
			}
			return tree.Hash(files, e.Dir)
		}
		remote, err := indexer.EntryRemote(c.Source, e.Target.URL)
		if err != nil {
			return "", err
		}
		files, err := l.git.Open(ctx, remote, e.Commit)
		if err != nil {
			return "", err
		}
		defer files.Close()
		return files.Hash(e.Dir)
	}}
}

// asCommitted undoes the line ends that a checkout gave, which are no change for users.
func asCommitted(ctx context.Context, t *target.Target) (fs.FS, error) {
	if t.Repository == nil {
		return t.FS, nil
	}
	names, err := t.Repository.GivenCRLF(ctx)
	if err != nil || len(names) == 0 {
		return t.FS, err
	}
	edits := make([]verify.Finding, len(names))
	for i, name := range names {
		data, err := tree.ReadFile(t.FS, name, tree.MaxBytes)
		if err != nil {
			return nil, err
		}
		edits[i] = verify.Finding{File: name, Fix: &verify.Fix{End: len(data), Text: strings.ReplaceAll(string(data), "\r\n", "\n")}}
	}
	draft, _, err := repair.New(t.FS).With(edits)
	return draft, err
}
