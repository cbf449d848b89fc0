package verify

import "github.com/marketplace-index/marketplace-index/verify/extension"

// Kind tells what sort of package an entry holds.
type Kind string

// A folder that is both a plugin and an OpenChamber extension is a KindPlugin with an extension's fields too.
const (
	KindPlugin    Kind = "plugin"
	KindExtension Kind = "extension"
)

// Result is all that is known about one declared entry.
type Result struct {
	Name        string    `json:"name"`
	Kind        Kind      `json:"kind"`
	Version     string    `json:"version,omitempty"`
	Description string    `json:"description,omitempty"`
	Keywords    []string  `json:"keywords,omitempty"`
	Format      Format    `json:"format,omitempty"`
	Target      Target    `json:"source"`
	Contents    Contents  `json:"contents"`
	Clients     Verdicts  `json:"clients"`
	Findings    []Finding `json:"findings,omitempty"`

	// ID is an extension's, if its manifest gives a valid one.
	ID string `json:"id,omitempty"`
	// Permissions names an extension's in the host's order. It is nil unless the host's parser accepts the manifest.
	Permissions []string           `json:"permissions,omitzero"`
	Extension   *extension.Summary `json:"extension,omitempty"`

	// tooOld is the finding for a host that the extension's engines rule out.
	tooOld *Finding
}

// TargetKind tells where an entry's files live.
type TargetKind string

// TargetNone marks a source that no client can follow.
const (
	TargetNone  TargetKind = "none"
	TargetLocal TargetKind = "local"
	TargetGit   TargetKind = "git"
	TargetNPM   TargetKind = "npm"
)

// Target is an entry's source, normalised. Its URLs never hold credentials.
type Target struct {
	Kind TargetKind `json:"kind"`
	// URL is a git URL with any shorthand expanded, or a path as the list wrote it.
	URL string `json:"url,omitempty"`
	// Path is a clean [io/fs] path; the root is ".".
	Path     string `json:"path,omitempty"`
	Ref      string `json:"ref,omitempty"`
	SHA      string `json:"sha,omitempty"`
	Package  string `json:"package,omitempty"`
	Version  string `json:"version,omitempty"`
	Registry string `json:"registry,omitempty"`
}
