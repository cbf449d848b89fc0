package verify

// Kind tells what sort of package an entry holds.
type Kind string

// KindPlugin is an agent plugin in any of the manifest formats.
const KindPlugin Kind = "plugin"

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
