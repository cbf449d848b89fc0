// Package extensions installs, updates and removes OpenChamber extensions.
//
// A command first obtains an extension's files and has the verifier judge them, with
// nothing written. Package chamber then makes the change. Nothing of an extension runs.
package extensions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/report"
	"github.com/marketplace-index/marketplace-index/internal/store/chamber"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
)

// Installer serves one command.
type Installer struct {
	Dir chamber.Dir
	// HostVersion, if set, is the version of OpenChamber that an extension must install in.
	HostVersion string
	Git         *gitfs.Session
	// Catalog opens the owner's lists, which only a name needs.
	Catalog func() (*catalog.Catalog, error)
	// Out hears what a command does, and Warn what the verifier says.
	Out  *term.Printer
	Warn func(message string)
}

// Add installs the extension that a name, folder, zip, zip URL or git source stands for.
func (in *Installer) Add(ctx context.Context, text string) error {
	if _, err := in.Dir.Read(ctx); err != nil {
		return err
	}
	o, err := in.orderFor(ctx, strings.TrimSpace(text))
	if err != nil {
		return err
	}
	p, err := in.obtain(ctx, o)
	if err == nil {
		defer p.close()
		err = in.add(ctx, p)
	}
	if err != nil {
		return fmt.Errorf("%s was not installed: %w", cmp.Or(o.id, o.String()), err)
	}
	return nil
}

func (in *Installer) add(ctx context.Context, p *parcel) error {
	if err := in.admit(p); err != nil {
		return err
	}
	report.PrintPermissions(in.Out, p.ID+" "+p.Version, p.Extension.Permissions)
	outcome, err := in.Dir.Install(ctx, chamber.Package{ID: p.ID, Origin: p.Origin, Files: p.files})
	if err != nil {
		return err
	}
	in.Out.Linef("%s installed from %s", p.ID, p.Origin)
	if outcome.Renewed {
		in.sayApproval(p, askedAgain(outcome.Gone[0], p))
	} else {
		for _, x := range outcome.Gone {
			in.Out.Linef("It replaces the extension from %s, whose grants and tokens were cleared.", x.Origin)
		}
		in.sayApproval(p, p.Permissions)
	}
	in.sayBackups(outcome)
	return nil
}

// askedAgain names the permissions for which the host will ask after x is replaced from its own source.
func askedAgain(x chamber.Installed, p *parcel) []string {
	approved := slices.DeleteFunc(slices.Clone(x.Manifest.Permissions), func(p manifest.Permission) bool { return !slices.Contains(x.Granted, p.Name) })
	return manifest.Names(manifest.Reapproval(approved, p.Extension.Permissions))
}

func (in *Installer) sayApproval(p *parcel, asked []string) {
	if len(asked) > 0 {
		in.Out.Linef("OpenChamber will ask you to approve: %s. Until you do, in Settings → Extensions, it is inactive.", strings.Join(asked, ", "))
	} else if len(p.Permissions) > 0 {
		in.Out.Linef("OpenChamber will not ask again: your approval stands.")
	}
	if p.Extension.MinHost != "" && in.HostVersion == "" {
		in.Out.Linef("It needs OpenChamber %s or later, which was not checked; --host-version does that.", p.Extension.MinHost)
	}
}

func (in *Installer) sayBackups(outcome chamber.Outcome) {
	if outcome.SetAside {
		in.Out.Linef("Stored data or edited files were moved to %s", in.Dir.Backups())
	}
}

// Remove takes the extension with this id or path out of the host's catalog.
func (in *Installer) Remove(ctx context.Context, name string) error {
	outcome, err := in.Dir.Remove(ctx, strings.TrimSpace(name))
	if err != nil {
		return err
	}
	for _, x := range outcome.Gone {
		in.Out.Linef("%s removed", cmp.Or(x.ID, x.Path))
		if x.Origin.Kind == chamber.Folder {
			in.Out.Linef("Your folder was left as it is: %s", x.Path)
		}
	}
	in.sayBackups(outcome)
	return nil
}

// Status is an installed extension, as listings show it.
type Status struct {
	ID          string       `json:"id"`
	Name        string       `json:"name,omitempty"`
	Version     string       `json:"version,omitempty"`
	Path        string       `json:"path"`
	Kind        chamber.Kind `json:"source_kind"`
	Source      string       `json:"source"`
	Permissions []string     `json:"permissions"`
	// Ungranted are the permissions for which the host holds no grant.
	Ungranted []string `json:"ungranted"`
	Enabled   bool     `json:"enabled"`
	// Problem says why the host will not load it.
	Problem string `json:"problem,omitempty"`
}

// State is the status in a few words.
func (s Status) State() string {
	switch {
	case s.Problem != "":
		return "broken: " + s.Problem
	case !s.Enabled:
		return "paused"
	case len(s.Ungranted) > 0:
		return "needs approval"
	}
	return "installed"
}

// List returns what is installed, by the host too.
func (in *Installer) List(ctx context.Context) ([]Status, error) {
	all, err := in.Dir.Read(ctx)
	statuses, loaded := make([]Status, len(all)), map[string]bool{}
	for i, x := range all {
		asked := append([]string{}, manifest.Names(x.Manifest.Permissions)...)
		s := Status{
			ID: x.ID, Name: x.Manifest.Title, Version: x.Manifest.Version, Path: x.Path, Kind: x.Origin.Kind, Source: x.Origin.String(),
			Permissions: asked, Enabled: !x.Disabled, Problem: problemOf(x.Path),
			Ungranted: slices.DeleteFunc(slices.Clone(asked), func(name string) bool { return slices.Contains(x.Granted, name) }),
		}
		if loaded[x.ID] {
			s.Problem = cmp.Or(s.Problem, "an earlier extension has this id")
		}
		statuses[i], loaded[x.ID] = s, loaded[x.ID] || s.Problem == ""
	}
	return statuses, err
}

func problemOf(path string) string {
	p, err := fromFolder(order{Origin: chamber.Origin{Kind: chamber.Folder, Location: path}})
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err).Error()
	}
	defer p.close()
	reason, _ := verify.Reason(p.Result, verify.OpenChamber)
	return reason.Message
}
