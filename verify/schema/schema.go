// Package schema holds the JSON Schemas of the files that clients read, and turns
// their violations into findings with positions. Editors can use the same files.
//
// Schemas are embedded and compiled on first use. None is ever fetched.
package schema

import (
	"bytes"
	"embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Files holds the schemas, each named *.schema.json.
//
//go:embed *.schema.json
var Files embed.FS

// Schema is one of the files, or a definition inside one.
type Schema struct{ compiled func() *jsonschema.Schema }

// The schemas that the verifier applies.
var (
	Manifest       = lazy("plugin.schema.json")
	MCPFile        = lazy("mcp.schema.json#/$defs/file")
	MCPServer      = lazy("mcp.schema.json#/$defs/server")
	Service        = lazy("service.schema.json")
	Policy         = lazy("marketplace.schema.json#/$defs/policy")
	CodexManifest  = lazy("codex-plugin.schema.json")
	CodexInterface = lazy("codex-plugin.schema.json#/properties/interface")
	CodexServer    = lazy("codex-server.schema.json")
	CodexHooks     = lazy("codex-hooks.schema.json")
	CodexEvents    = lazy("codex-hooks.schema.json#/$defs/events")
)

const base = "embedded:///"

func lazy(location string) Schema {
	return Schema{sync.OnceValue(func() *jsonschema.Schema { return compile(base + location) })}
}

// Keys returns the keys that the schema describes, sorted.
func (s Schema) Keys() []string { return keys(s.compiled()) }

func keys(s *jsonschema.Schema) []string { return slices.Sorted(maps.Keys(s.Properties)) }

var (
	compiling sync.Mutex
	compiler  = sync.OnceValue(func() *jsonschema.Compiler {
		c := jsonschema.NewCompiler()
		c.UseLoader(embedded{})
		return c
	})
)

// compile is cheap for a location inside a schema that is already compiled.
func compile(location string) *jsonschema.Schema {
	compiling.Lock()
	defer compiling.Unlock()
	return compiler().MustCompile(location)
}

type embedded struct{}

func (embedded) Load(url string) (any, error) {
	data, err := Files.ReadFile(strings.TrimPrefix(url, base))
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}
