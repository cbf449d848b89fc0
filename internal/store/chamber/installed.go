package chamber

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Kind says how an extension got here. All but a Folder are copies.
type Kind string

// The kinds of source.
const (
	Folder Kind = "folder"
	Zip    Kind = "zip"
	Git    Kind = "git"
)

// Origin is where an extension's files came from.
type Origin struct {
	Kind Kind `json:"kind"`
	// Location is a real path or a URL, which may hold credentials. It is empty if the host installed a zip.
	Location string `json:"location"`
	Dir      string `json:"dir,omitempty"`
	Ref      string `json:"ref,omitempty"`
	// List is the source of the list that named it, if one did.
	List string `json:"list,omitempty"`
}

// Same reports whether both are controlled by the same people, at whatever ref.
func (o Origin) Same(other Origin) bool {
	if o.Kind == Git {
		return other.Kind == Git && other.Location != "" && source.RepoKey(o.Location) == source.RepoKey(other.Location) && o.Dir == other.Dir
	}
	return o.Kind == other.Kind && o.Location == other.Location
}

// String holds no credentials.
func (o Origin) String() string {
	text := source.Redact(o.Location)
	if text == "" {
		return "a " + string(o.Kind) + " source that the host installed"
	}
	if o.Dir != "" {
		text += "//" + o.Dir
	}
	if o.Ref != "" {
		text += "#" + o.Ref
	}
	return text
}

// hostCanFollow reports whether the host's own updates would find the extension: at the top of a branch or tag.
func (o Origin) hostCanFollow() bool {
	return o.Kind == Git && o.Dir == "" && !source.IsCommit(o.Ref) && (o.Ref == "" || part.IsMadeOf(o.Ref, "._/-"))
}

type gitOrigin struct {
	URL      string `json:"url"`
	Ref      string `json:"ref,omitempty"`
	Identity string `json:"gitIdentityId,omitempty"`
}

// receipt is our record of a copy.
type receipt struct {
	Version int    `json:"version"`
	Origin  Origin `json:"origin"`
	// Manifest is the hash of package.json. The receipt is void once the host has replaced the copy.
	Manifest string `json:"manifest"`
	// Tree tells whether the copy was edited.
	Tree string `json:"tree"`
}

const receiptVersion = 1

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// Installed is one folder in the host's catalog.
type Installed struct {
	// ID is empty if it cannot be told, as of a folder that is gone.
	ID       string
	Path     string
	Origin   Origin
	Manifest *manifest.Manifest
	Granted  []string
	Disabled bool

	// tree is the copy's hash when we made it, if we did.
	tree string
}

// Read returns what is installed, in the host's order: of two with one id it loads the first.
func (d Dir) Read(ctx context.Context) (all []Installed, err error) {
	read := func() error {
		s, err := d.readState()
		if err == nil {
			all = d.installed(s)
		}
		return err
	}
	if exists(d.work()) || exists(d.note()) {
		err = d.locked(ctx, read)
	} else {
		err = read()
	}
	return all, err
}

func (d Dir) installed(s *state) []Installed {
	all := make([]Installed, len(s.paths))
	for i, path := range s.paths {
		all[i] = d.describe(s, path)
	}
	return all
}

func (d Dir) describe(s *state, path string) Installed {
	x := Installed{Path: path, Origin: Origin{Kind: Folder, Location: resolved(path)}, Manifest: &manifest.Manifest{}}
	var text []byte
	if file, err := verify.ReadJSON(os.DirFS(path), manifest.File, part.MaxFileBytes); err == nil {
		x.Manifest, text = manifest.Parse(rule.NewLog(rule.OpenChamber), file), file.Data
	}
	x.ID = x.Manifest.ID
	if kind := lookUp[Kind](s, sourcesKey, path); (kind == Zip || kind == Git) && resolved(filepath.Dir(path)) == resolved(d.copies()) {
		if x.ID == "" && manifest.IsID(filepath.Base(path)) {
			x.ID = filepath.Base(path)
		}
		x.readOrigin(d, kind, lookUp[gitOrigin](s, originsKey, path), hashOf(text))
	}
	x.Granted, x.Disabled = lookUp[[]string](s, grantsKey, x.ID), lookUp[bool](s, disabledKey, x.ID)
	return x
}

func (x *Installed) readOrigin(d Dir, kind Kind, hosts gitOrigin, manifestHash string) {
	x.Origin = Origin{Kind: kind, Location: hosts.URL, Ref: hosts.Ref}
	var r receipt
	text, err := os.ReadFile(d.receipt(x.ID))
	if err != nil || json.Unmarshal(text, &r) != nil || r.Version != receiptVersion || r.Origin.Kind != kind {
		return
	}
	if agrees := hosts.URL == "" || r.Origin.Same(x.Origin) && r.Origin.Ref == hosts.Ref; agrees && r.Manifest == manifestHash {
		x.Origin, x.tree = r.Origin, r.Tree
	}
}
