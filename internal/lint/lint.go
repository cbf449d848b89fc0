// Package lint checks one marketplace as its maintainer has it, with the crawler's own code.
package lint

import (
	"context"
	"errors"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
)

// Run lints a folder, as it is on disk, or a git source.
func Run(ctx context.Context, git *gitfs.Client, target string) (_ *report.Report, err error) {
	src, err := indexer.ParseSource(target)
	if err != nil {
		return nil, unchecked.Errorf("%w", err)
	}
	session := git.Session()
	files, err := indexer.Open(ctx, session, src)
	if err != nil {
		return nil, unchecked.Errorf("%s: %w", src, err)
	}
	defer func() { err = errors.Join(err, files.Close()) }()
	list, snapshot, err := indexer.Check(ctx, session, src, files)
	if err != nil {
		return nil, unchecked.Errorf("%s: %w", src, err)
	}
	return reportOf(list, snapshot.Entries), nil
}

func reportOf(list *verify.List, entries []cache.Entry) *report.Report {
	results := make([]verify.Result, len(entries))
	rows := make([]report.Entry, len(entries))
	for i, entry := range entries {
		results[i] = entry.Result
		rows[i] = report.Entry{Result: entry.Result, Commit: entry.Commit}
		rows[i].Findings = nil
	}
	return &report.Report{Marketplace: list.Name, Entries: rows, Findings: append([]verify.Finding{}, list.Report(results)...)}
}
