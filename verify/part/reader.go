package part

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/internal/frontmatter"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Reader reads a folder's files for the clients of its log. After the first
// failed read every file is empty, and Err tells why.
type Reader struct {
	*Folder
	Log rule.Log
	*progress
}

type progress struct {
	err  error
	read int64
}

// NewReader returns a reader that has read nothing.
func NewReader(folder *Folder, log rule.Log) Reader { return Reader{folder, log, &progress{}} }

// For narrows the reader's log.
func (r Reader) For(clients ...rule.Client) Reader {
	r.Log = r.Log.For(clients...)
	return r
}

// Err returns the first failure to read. It is a [tree.ErrLimit] if the plugin is too large to check.
func (r Reader) Err() error { return r.err }

// JSON reads and parses a regular file of at most [MaxFileBytes].
func (r Reader) JSON(name string) *rule.File {
	data := r.content(name, upTo(MaxFileBytes+1))
	if len(data) > MaxFileBytes {
		data, r.err = nil, fmt.Errorf("%w: %q is over %d MiB", tree.ErrLimit, name, MaxFileBytes>>20)
	}
	file := rule.ParseJSON(name, data)
	r.budget.values.Add(int64(file.Values))
	return file
}

// Start reads the first limit bytes of a regular file.
func (r Reader) Start(name string, limit int64) []byte { return r.content(name, upTo(limit)) }

// Resolve follows the symlinks in name, and returns an absent node if they lead nowhere or out of the folder.
func (r Reader) Resolve(name string) Node {
	if !r.Linked(name) {
		return r.At(name)
	}
	inside, err := fs.Sub(r.fsys, r.dir)
	if err == nil {
		name, _, err = tree.Resolve(inside, name)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, tree.ErrOutside) && !errors.Is(err, tree.ErrLinkLoop) {
		r.err = errors.Join(r.err, err)
	}
	return r.At(name)
}

func (r Reader) head(name string) *rule.File {
	return &rule.File{Name: name, Data: r.content(name, frontmatter.Head)}
}

func upTo(limit int64) func(io.Reader) ([]byte, error) {
	return func(file io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(file, limit)) }
}

func (r Reader) content(name string, read func(io.Reader) ([]byte, error)) []byte {
	if r.err == nil && r.budget.spent() {
		r.err = ErrBudget
	}
	if r.err != nil {
		return nil
	}
	file, err := r.fsys.Open(r.Full(name))
	if err != nil {
		r.err = err
		return nil
	}
	data, err := read(file)
	r.err = errors.Join(err, file.Close(), r.spend(int64(len(data))))
	return data
}

func (r Reader) spend(bytes int64) error {
	if r.read += bytes; r.read > MaxReadBytes {
		return fmt.Errorf("%w: more than %d MiB to parse", tree.ErrLimit, MaxReadBytes>>20)
	}
	r.budget.bytes.Add(bytes)
	return nil
}

// Where parts are when a manifest does not say.
const (
	SkillsFolder   = "skills"
	SkillFile      = "SKILL.md"
	PortableMCP    = "mcp.json"
	LegacyMCP      = ".mcp.json"
	DefaultHooks   = "hooks/hooks.json"
	CommandsFolder = "commands"
	IvaFolder      = "sh.iva"
)

// Layout says where a manifest has a client look for parts.
type Layout struct {
	// Portable selects the rules of Agent Plugins over Codex's own.
	Portable bool
	// Name is the plugin's, which Iva builds into the names of connections.
	Name           string
	Skills         []string
	Commands       []string
	Servers, Hooks []Source
	// Iva is set when the manifest declares the sh.iva folder.
	Iva bool
}

// Source is a JSON file, or else a value inside a manifest.
type Source struct {
	Path   string
	File   *rule.File
	Inline *jsondoc.Value
}

// Needs returns the files that [Reader.Read] will open.
func (f *Folder) Needs(l Layout) []string {
	names := slices.Concat(f.skillFiles(l), f.commandFiles(l))
	for _, source := range slices.Concat(l.Servers, l.Hooks) {
		if f.At(source.Path).IsFile() {
			names = append(names, source.Path)
		}
	}
	if l.Iva {
		names = append(names, f.serviceFiles()...)
	}
	return names
}

// Read checks every part in the layout and returns those that load.
func (r Reader) Read(l Layout) Parts {
	codex, before := r.For(rule.Codex), len(r.Log.Findings())
	parts := Parts{Skills: r.skills(l), Servers: r.servers(l), Hooks: codex.hooks(l), Commands: codex.commands(l)}
	if iva := r.For(rule.Iva); l.Iva && iva.Log.Part().Loads() {
		parts.Services, parts.Code = iva.services(), r.At(IvaFolder+"/package.json").IsFile()
	}
	r.budget.findings.Add(int64(len(r.Log.Findings()) - before))
	return parts
}

// open returns a source's value, or nil if it is absent or no client can parse it.
func (r Reader) open(source Source, broken *rule.Rule) (*rule.File, *jsondoc.Value) {
	if source.Inline != nil || !r.At(source.Path).IsFile() {
		return source.File, source.Inline
	}
	file := r.JSON(source.Path)
	if !r.Log.CheckJSON(broken, file) {
		return nil, nil
	}
	return file, file.Root
}
