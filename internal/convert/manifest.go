package convert

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/schema"
)

type manifest struct {
	Schema      string     `json:"$schema"`
	Name        string     `json:"name"`
	Version     string     `json:"version,omitzero"`
	Description string     `json:"description,omitzero"`
	Author      author     `json:"author,omitzero"`
	Homepage    string     `json:"homepage,omitzero"`
	Repository  string     `json:"repository,omitzero"`
	License     string     `json:"license,omitzero"`
	Keywords    []string   `json:"keywords,omitempty"`
	Extensions  extensions `json:"extensions,omitzero"`
}

type author struct {
	Name  string `json:"name,omitzero"`
	Email string `json:"email,omitzero"`
	URL   string `json:"url,omitzero"`
}

type extensions struct {
	Codex *codexExtension `json:"com.openai"`
}

// codexExtension is the only place where Codex looks for a portable plugin's hooks.
// It then stops reading its own manifest, so the rest of that comes along.
type codexExtension struct {
	Hooks     jsontext.Value `json:"hooks,omitzero"`
	Apps      jsontext.Value `json:"apps,omitzero"`
	Interface jsontext.Value `json:"interface,omitzero"`
}

func (old *legacy) portableManifest(codex *codexExtension) []byte {
	get := old.manifest.Get
	return render(manifest{
		Schema: plugin.PortableSchema, Name: old.Name, Version: old.Version,
		Description: cmp.Or(get("description").Text(), old.Description),
		Author: author{
			Name:  cmp.Or(get("author").Text(), get("author").Get("name").Text()),
			Email: get("author").Get("email").Text(), URL: get("author").Get("url").Text(),
		},
		Homepage: get("homepage").Text(), Repository: cmp.Or(get("repository").Text(), get("repository").Get("url").Text()),
		License: get("license").Text(), Keywords: get("keywords").Strings(),
		Extensions: extensions{Codex: codex},
	})
}

func (old *legacy) codexExtension(hooks jsontext.Value) *codexExtension {
	extension := &codexExtension{Apps: old.raw("apps"), Interface: old.raw("interface")}
	if len(old.Hooks) > 0 {
		extension.Hooks = hooks
		return extension
	}
	if old.Manifest == plugin.CodexManifest || extension.Apps == nil && extension.Interface == nil {
		return nil
	}
	return extension
}

// raw is a value of the old manifest as JSON; nil if absent or null.
func (old *legacy) raw(key string) jsontext.Value {
	value := old.manifest.Get(key)
	if value.Unset() {
		return nil
	}
	return render(value.Plain())
}

// render cannot fail: its values are strings, and JSON that has been parsed once.
func render(value any) []byte {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(text, '\n')
}

func checkName(name string) error {
	if len(schema.Manifest.Check(jsondoc.Parse(render(manifest{Schema: plugin.PortableSchema, Name: name})).Root)) > 0 {
		return fmt.Errorf("the name %q is not one that Agent Plugins allows: 1 to 64 lower-case letters, digits, dots and hyphens", name)
	}
	return nil
}
