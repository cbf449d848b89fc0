// Package config reads a repository's own say about its findings: which clients
// it demands, and what each rule counts for, everywhere or for one entry.
//
// Whatever it does not know is refused with its line, so a slip never silently does nothing.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
)

// File is the configuration's name, at the root of what is linted.
const File = ".marketplace-index.yaml"

// MaxBytes bounds the file.
const MaxBytes = 1 << 20

// off is the level of findings that are left out.
const off verify.Severity = "off"

// everyRule stands for the rules that are not named.
const everyRule = "*"

// Config is the file's content. The zero value changes nothing.
type Config struct {
	// Name is the file that it was read from.
	Name    string
	Clients []verify.Client
	rules   levels
	entries map[string]levels
}

type levels map[string]verify.Severity

// Load reads the configuration at the root of fsys, if there is one.
func Load(fsys fs.FS) (*Config, error) {
	for _, name := range []string{File, strings.TrimSuffix(File, "yaml") + "yml"} {
		if c, err := readFrom(fsys, name); !errors.Is(err, fs.ErrNotExist) {
			return c, err
		}
	}
	return &Config{}, nil
}

func readFrom(fsys fs.FS, name string) (*Config, error) {
	actual, mode, err := tree.Resolve(fsys, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !mode.IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := fsys.Open(actual)
	if err != nil {
		return nil, err
	}
	return read(name, file)
}

// ReadFile reads a configuration from anywhere on disk.
func ReadFile(name string) (*Config, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return read(name, file)
}

func read(name string, file io.ReadCloser) (*Config, error) {
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s is too large: more than %d bytes", name, MaxBytes)
	}
	return Parse(name, data)
}

// Parse reads a configuration's text.
func Parse(name string, data []byte) (*Config, error) {
	c := &Config{Name: name, entries: map[string]levels{}}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	switch err := cmp.Or(decoder.Decode(&document), decoder.Decode(&second)); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s: %w%s", name, err, unseenCause(data))
	case len(second.Content) > 0 && !isNull(second.Content[0]):
		return nil, fmt.Errorf("%s:%w", name, at(&second, errors.New("a second document; the file may hold only one")))
	case len(document.Content) == 0:
		return c, nil
	}
	if err := eachMember(document.Content[0], c.readSection); err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	}
	return c, nil
}

// unseenCause names what YAML trips over and an editor does not show.
func unseenCause(data []byte) string {
	switch {
	case bytes.Contains(data, []byte("\n\t")):
		return "; indent with spaces, not tabs"
	case bytes.ContainsRune(data, '\u00a0'):
		return "; the file holds a no-break space"
	}
	return ""
}

func (c *Config) readSection(key, value *yaml.Node) (err error) {
	switch key.Value {
	case "clients":
		return c.readClients(value)
	case "rules":
		c.rules, err = readLevels(value)
		return err
	case "entries":
		return eachMember(value, func(entry, rules *yaml.Node) (err error) {
			c.entries[entry.Value], err = readLevels(rules)
			return err
		})
	}
	return at(key, unknown("key", key.Value, []string{"clients", "rules", "entries"}))
}

func (c *Config) readClients(node *yaml.Node) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode && !isNull(node) {
		items = []*yaml.Node{node}
	}
	for _, item := range items {
		client, err := Client(item.Value)
		if err != nil {
			return at(item, err)
		}
		c.Clients = append(c.Clients, client)
	}
	return nil
}

func readLevels(node *yaml.Node) (levels, error) {
	found, choices := levels{}, []string{string(verify.Error), string(verify.Warning), string(verify.Note), string(off)}
	return found, eachMember(node, func(id, level *yaml.Node) error {
		if _, err := Rule(id.Value); err != nil && id.Value != everyRule {
			return at(id, err)
		}
		chosen := strings.ToLower(level.Value)
		if !slices.Contains(choices, chosen) {
			return at(level, unknown("level", level.Value, choices))
		}
		found[id.Value] = verify.Severity(chosen)
		return nil
	})
}

func eachMember(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return at(node, errors.New("expected lines of the form `name: value`"))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], cmp.Or(pair[1].Alias, pair[1])
		if seen[key.Value] {
			return at(key, fmt.Errorf("%q is given twice", key.Value))
		}
		seen[key.Value] = true
		if err := visit(key, value); err != nil {
			return err
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

func at(node *yaml.Node, err error) error {
	return fmt.Errorf("%d:%d: %w", node.Line, node.Column, err)
}

// Apply gives findings their configured severities, and counts those that it leaves out.
func (c *Config) Apply(findings []verify.Finding) (kept []verify.Finding, ignored int) {
	for _, f := range findings {
		own := c.entries[f.Entry]
		f.Severity = cmp.Or(own[f.Rule], own[everyRule], c.rules[f.Rule], c.rules[everyRule], f.Severity)
		if f.Severity != off {
			kept = append(kept, f)
		}
	}
	return kept, len(findings) - len(kept)
}

// Strays describes the entries that the configuration names and the list lacks.
func (c *Config) Strays(declared []string) (messages []string) {
	for _, name := range slices.Sorted(maps.Keys(c.entries)) {
		if !slices.Contains(declared, name) {
			messages = append(messages, fmt.Sprintf("%s: there is no entry %q%s", c.Name, name, Suggestion(name, declared)))
		}
	}
	return messages
}
