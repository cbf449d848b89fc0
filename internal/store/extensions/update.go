package extensions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/store/chamber"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
)

// Update is what came of looking for a newer version of one extension.
type Update struct {
	ID string `json:"id"`
	// Status is updated, available (in a dry run), current, not-git or failed.
	Status string `json:"status"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
	// Approve names the permissions for which the host will ask.
	Approve []string `json:"approve,omitzero"`
	Error   string   `json:"error,omitempty"`
}

// Update moves these extensions, or all, to a higher version in their git source. One's failure does not stop the others.
func (in *Installer) Update(ctx context.Context, ids []string, dryRun bool) ([]Update, error) {
	all, err := in.Dir.Read(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if !slices.ContainsFunc(all, func(x chamber.Installed) bool { return x.ID == id }) {
			return nil, fmt.Errorf("%q is not installed; see `iva extension list`", id)
		}
	}
	updates, seen := []Update{}, map[string]bool{"": true}
	var failures error
	for _, x := range all {
		if seen[x.ID] || len(ids) > 0 && !slices.Contains(ids, x.ID) {
			continue
		}
		seen[x.ID] = true
		u := Update{ID: x.ID, From: x.Manifest.Version}
		if err := in.update(ctx, x, &u, dryRun); err != nil {
			u.Status, u.Error = "failed", err.Error()
			failures = errors.Join(failures, fmt.Errorf("%s was not updated: %w", x.ID, err))
		}
		updates = append(updates, u)
	}
	if len(all) == 0 {
		in.Out.Linef("No extensions are installed.")
	}
	return updates, failures
}

func (in *Installer) update(ctx context.Context, x chamber.Installed, u *Update, dryRun bool) error {
	if x.Origin.Kind != chamber.Git || x.Origin.Location == "" {
		u.Status = "not-git"
		in.Out.Linef("%s is from %s; only a git source has updates", x.ID, x.Origin)
		return nil
	}
	o, err := in.orderAgain(ctx, x)
	if err != nil {
		return err
	}
	p, err := in.obtain(ctx, o)
	if err != nil {
		return err
	}
	defer p.close()
	if p.Version != "" && u.From != "" && manifest.CompareVersions(p.Version, u.From) <= 0 {
		u.Status = "current"
		in.Out.Linef("%s %s is up to date: its source has %s", x.ID, u.From, p.Version)
		return nil
	}
	if err := in.admit(p); err != nil {
		return err
	}
	u.Status, u.To, u.Approve = "available", p.Version, askedAgain(x, p)
	report.PrintPermissions(in.Out, p.ID+" "+p.Version, p.Extension.Permissions)
	if !dryRun {
		outcome, err := in.Dir.Install(ctx, chamber.Package{ID: p.ID, Origin: p.Origin, Files: p.files, Update: true})
		if err != nil {
			return err
		}
		u.Status = "updated"
		defer in.sayBackups(outcome)
	}
	in.Out.Linef("%s %s: %s → %s", x.ID, u.Status, u.From, u.To)
	in.sayApproval(p, u.Approve)
	return nil
}

// orderAgain follows the list that named an extension while the owner has that list, and else its recorded ref.
func (in *Installer) orderAgain(ctx context.Context, x chamber.Installed) (order, error) {
	recorded := order{Origin: x.Origin, id: x.ID}
	if x.Origin.List == "" {
		return recorded, nil
	}
	lists, err := in.Catalog()
	if err != nil {
		return order{}, err
	}
	owned, err := lists.Lists(ctx, catalog.CachedOnly)
	if owned = owned.Called(x.Origin.List); err != nil || len(owned) == 0 {
		return recorded, err
	}
	if err := lists.Refresh(ctx, owned, catalog.FirstHand); err != nil {
		return order{}, err
	}
	d, err := lists.Declaration(ctx, owned, x.ID, "iva extension add")
	if err != nil {
		return order{}, err
	}
	if d.Stale || d.List.Stale {
		return order{}, unchecked.Errorf("its list or its repository did not answer")
	}
	o, err := orderOf(d)
	if err == nil && !o.Same(x.Origin) {
		err = fmt.Errorf("%s now offers it from %s, not %s\nto take that one, without this one's grants and tokens: iva extension add %s", d.List.Label(), o, x.Origin, x.ID)
	}
	return o, err
}
