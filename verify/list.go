package verify

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Limits on one list.
const (
	MaxListBytes   = jsondoc.MaxBytes
	MaxListEntries = 10_000
)

// Where a list may be.
const (
	ListFile       = ".agents/plugins/marketplace.json"
	APIListFile    = ".agents/plugins/api_marketplace.json"
	ClaudeListFile = ".claude-plugin/marketplace.json"
	CursorListFile = ".cursor-plugin/marketplace.json"
)

// ListFiles holds those places in the order that clients try them. The first that exists is the list.
var ListFiles = []string{ListFile, APIListFile, ClaudeListFile, CursorListFile}

// ErrNoList means that a tree has none of [ListFiles].
var ErrNoList = errors.New("no marketplace: there is no " + ListFile)

// Origin says where a list came from.
type Origin struct {
	// URL is that of the list's repository, or empty.
	URL string
}

// List is a marketplace's file, read as far as it can be.
type List struct {
	Name, DisplayName, Description string
	// File is one of [ListFiles]. Findings name the file that it links to, if it is a symlink.
	File string
	Raw  []byte
	// JSON is Raw, parsed; nil if the file could not be read.
	JSON   *rule.File
	Origin Origin
	// Entries holds every declared entry, in file order.
	Entries []*Entry
	// Findings are those about the list as a whole.
	Findings []Finding

	// sinks holds the first finding for which each client refuses the list.
	sinks map[Client]Finding
}

// ReadList reads the list in fsys. A broken list gives findings, not an error.
func ReadList(fsys fs.FS, origin Origin) (*List, error) {
	for _, name := range ListFiles {
		file, err := ReadJSON(fsys, name, MaxListBytes)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		l := &List{File: name, Origin: origin, JSON: file, sinks: map[Client]Finding{}}
		log := rule.NewLog(clients...)
		switch {
		case errors.Is(err, tree.ErrLimit) || errors.Is(err, tree.ErrOutside) || errors.Is(err, tree.ErrLinkLoop):
			log.Add(rule.ListUnreadable, rule.Path(name), "the list cannot be read: %v", err)
		case err != nil:
			return nil, err
		default:
			l.read(log)
		}
		l.Findings = log.Findings()
		l.findSinks()
		return l, nil
	}
	return nil, ErrNoList
}

// ReadJSON parses a regular file of at most limit bytes, following symlinks
// that stay inside fsys. Anything else at name counts as [fs.ErrNotExist].
func ReadJSON(fsys fs.FS, name string, limit int64) (*rule.File, error) {
	actual, mode, err := tree.Resolve(fsys, name)
	if err != nil {
		return nil, err
	}
	if !mode.IsRegular() {
		return nil, fs.ErrNotExist
	}
	data, err := tree.ReadFile(fsys, actual, limit)
	if err != nil {
		return nil, err
	}
	return rule.ParseJSON(actual, data), nil
}

// IsMetadata reports, by its path alone, whether the check of a list or plugin is likely to read a file.
func IsMetadata(name string) bool {
	return plugin.IsMetadata(name) || slices.ContainsFunc(ListFiles, func(list string) bool { return strings.HasSuffix(name, list) })
}

// Sunk reports whether the client refuses the whole list.
func (l *List) Sunk(c Client) bool {
	_, sunk := l.sinks[c]
	return sunk
}

func (l *List) read(log rule.Log) {
	file, root := l.JSON, l.JSON.Root
	l.Raw, l.Name = file.Data, part.NameIn(root)
	l.DisplayName = part.Prose(root.Get("interface").Get("displayName").Text())
	l.Description = part.Prose(cmp.Or(root.Get("description").Text(), root.Get("metadata").Get("description").Text()))
	if log.CheckJSON(rule.ListJSON, file) {
		l.checkShape(log)
	}
	items := root.Get("plugins").Items()
	if len(items) > MaxListEntries {
		log.Add(rule.ListUnreadable, file.Value(items[MaxListEntries]), "the list has %d entries; the limit is %d", len(items), MaxListEntries)
		return
	}
	taken := map[claim]bool{}
	for i, item := range items {
		if item.Complete() {
			l.Entries = append(l.Entries, l.readEntry(i, item, taken))
		}
	}
}

func (l *List) checkShape(log rule.Log) {
	file, root, codex := l.JSON, l.JSON.Root, log.For(Codex)
	if !root.Is(jsondoc.Object) {
		log.Add(rule.ListShape, file.Value(root), "the list must be an object, not %s", root.Kind())
		return
	}
	if log.Want(rule.ListShape, file, root, "name", jsondoc.String) {
		l.checkName(log, root.Get("name"))
	}
	log.Want(rule.ListShape, file, root, "plugins", jsondoc.Array)
	log.CheckRepeats(rule.ListShape, file, root, "name", "plugins", "interface")
	log.CheckSpelling(file, root, []string{"interface", "description"})
	if look := root.Get("interface"); !isEmptyArray(look) && codex.Want(rule.ListShape, file, root, "interface", jsondoc.Object, jsondoc.Null, jsondoc.Absent) {
		codex.Want(rule.ListShape, file, look, "displayName", jsondoc.String, jsondoc.Null, jsondoc.Absent)
		log.CheckRepeats(rule.ListShape, file, look, "displayName")
		log.CheckSpelling(file, look, []string{"displayName"})
	}
}

// isEmptyArray finds what Codex accepts in place of an empty object.
func isEmptyArray(v *jsondoc.Value) bool { return v.Is(jsondoc.Array) && len(v.Items()) == 0 }

var reservedNames = []string{
	"openai-curated", "openai-curated-remote", "openai-api-curated", "openai-bundled", "openai-bundled-alpha",
	"openai-primary-runtime", "workspace-directory", "created-by-me-remote", "workspace-shared-with-me",
	"workspace-shared-with-me-private", "workspace-shared-with-me-unlisted",
}

func (l *List) checkName(log rule.Log, value *jsondoc.Value) {
	name, at := value.Text(), l.JSON.Value(value)
	refusing(log, isIvaListName(name), part.IsMadeOf(name, "_-") && len(name) <= tree.MaxFileName).
		Add(rule.ListName, at, "the list cannot be named %q", name)
	if slices.Contains(reservedNames, name) && !l.Origin.IsUnder("openai") {
		log.Add(rule.ListNameReserved, at, "Codex reserves the name %q", name)
	}
}

// IsUnder reports whether the list's repository belongs to an owner, given in lower case, on github.com.
func (o Origin) IsUnder(owner string) bool {
	at, err := source.ParseEndpoint(o.URL)
	return err == nil && at.Host == "github.com" && strings.HasPrefix(strings.ToLower(strings.TrimPrefix(at.Path, "/")), owner+"/")
}

func isIvaListName(name string) bool {
	const longest = 64
	return part.IsIvaName(name) && len(name) <= longest
}

// refusing narrows a log to the clients that do not accept something.
func refusing(log rule.Log, ivaAccepts, codexAccepts bool) rule.Log {
	accepts := map[Client]bool{Iva: ivaAccepts, Codex: codexAccepts}
	return log.For(slices.DeleteFunc(slices.Clone(clients), func(c Client) bool { return accepts[c] })...)
}

func (l *List) findSinks() {
	note := func(findings []Finding) {
		for _, f := range findings {
			for client, effect := range f.Effects {
				if effect == RefusesList && !l.Sunk(client) {
					l.sinks[client] = f
				}
			}
		}
	}
	note(l.Findings)
	for _, e := range l.Entries {
		note(e.findings)
	}
}
