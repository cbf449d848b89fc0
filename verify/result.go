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

// Format names the manifest that describes a plugin.
type Format string

// FormatEntry means that the plugin has no manifest and its entry stands in.
const (
	FormatPortable Format = "agent-plugins"
	FormatCodex    Format = "codex"
	FormatClaude   Format = "claude"
	FormatCursor   Format = "cursor"
	FormatEntry    Format = "entry"
)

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

// Contents lists the parts of a plugin that load.
type Contents struct {
	Skills   []Skill   `json:"skills,omitempty"`
	Servers  []Server  `json:"mcp_servers,omitempty"`
	Services []Service `json:"services,omitempty"`
	// Hooks holds the commands that the plugin's hooks run.
	Hooks    []string `json:"hooks,omitempty"`
	Commands []string `json:"commands,omitempty"`
	Code     bool     `json:"code,omitempty"`
}

// Skill is a folder with a SKILL.md.
type Skill struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	Description string `json:"description,omitempty"`
}

// Server is an MCP server. It names variables and headers but leaves out their
// values, which may be secrets.
type Server struct {
	Name      string   `json:"name"`
	Transport string   `json:"transport"`
	Command   string   `json:"command,omitempty"`
	Args      []string `json:"args,omitempty"`
	URL       string   `json:"url,omitempty"`
	Env       []string `json:"env,omitempty"`
	Headers   []string `json:"headers,omitempty"`
}

// Service is a long-lived process under sh.iva/services.
type Service struct {
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`
	Port    int      `json:"port"`
}
