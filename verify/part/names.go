package part

import (
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// IsMadeOf reports whether text is not empty and has only ASCII letters, digits and the given punctuation.
func IsMadeOf(text, punctuation string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(punctuation, r) })
}

func isAlphanumeric(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}

// IsIvaName reports whether Iva allows name for a skill's folder, a server or a service.
func IsIvaName(name string) bool { return IsMadeOf(name, "._-") && isAlphanumeric(rune(name[0])) }

// IsCodexName reports whether Codex allows name for a plugin. It makes a folder of it.
func IsCodexName(name string) bool {
	return IsMadeOf(name, "._-") && !strings.Contains("."+name+".", "..") && len(name) <= tree.MaxFileName
}

// NameIn returns the name in a list, entry or manifest. One that is far too long for any client is cut.
func NameIn(object *jsondoc.Value) string {
	return rule.Clip(object.Get("name").Text(), 2*tree.MaxFileName)
}

// Namespace returns the prefix of a plugin's tools in Iva.
func Namespace(pluginName string) string {
	return strings.ReplaceAll(strings.ReplaceAll(pluginName, ".", "_"), "-", "_")
}

// ConnectionName returns the name under which Iva connects to a plugin's server.
func ConnectionName(pluginName, serverName string) string {
	fold := func(name string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !isAlphanumeric(r) }), "-")
	}
	return "mcp-" + fold(pluginName) + "--" + fold(serverName)
}
