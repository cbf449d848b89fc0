package frontmatter

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// byYAML parses the block, and on failure once more with the values quoted that Codex would quote.
func byYAML(lines []line) (Matter, *Fault) {
	root, err := parseYAML(lines, func(l line) string { return l.text })
	if err != nil {
		root, err = parseYAML(lines, (&repairer{blockIndent: -1}).repair)
	}
	if err != nil {
		return Matter{}, syntaxFault(lines, err)
	}
	if len(root.Content) == 0 {
		return Matter{}, nil
	}
	if root.Content[0].Kind != yaml.MappingNode {
		return Matter{}, &Fault{lines[0].offset, "the frontmatter is not a set of `key: value` lines"}
	}
	return readFields(root.Content[0].Content, lines)
}

func parseYAML(lines []line, render func(line) string) (*yaml.Node, error) {
	var text []byte
	for _, l := range lines {
		text = append(append(text, render(l)...), '\n')
	}
	var root yaml.Node
	return &root, yaml.Unmarshal(text, &root)
}

func offsetOf(lines []line, number int) int { return lines[min(max(number, 1), len(lines))-1].offset }

func syntaxFault(lines []line, err error) *Fault {
	number, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, scanErr := fmt.Sscanf(message, "line %d:", &number); scanErr == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	return &Fault{offsetOf(lines, number), "the frontmatter is not valid YAML: " + message}
}

func readFields(pairs []*yaml.Node, lines []line) (Matter, *Fault) {
	var matter Matter
	seen := map[string]bool{}
	for i := 0; i+1 < len(pairs); i += 2 {
		key, value, offset := pairs[i].Value, target(pairs[i+1]), offsetOf(lines, pairs[i].Line)
		field := matter.field(key)
		switch {
		case field == nil && key != "metadata":
			continue
		case seen[key]:
			return matter, &Fault{offset, fmt.Sprintf("%q is repeated", key)}
		case value.Tag == "!!null":
		case field == nil && !isMetadata(value):
			return matter, &Fault{offset, `"metadata" must be a map, and its "short-description" a string`}
		case field != nil && value.Kind != yaml.ScalarNode:
			return matter, &Fault{offset, fmt.Sprintf("%q must be a string", key)}
		case field != nil:
			*field = Field{Text: oneLine(value.Value), Offset: offset}
		}
		seen[key] = true
	}
	return matter, nil
}

func target(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func isMetadata(node *yaml.Node) bool {
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == "short-description" && target(node.Content[i+1]).Kind != yaml.ScalarNode {
			return false
		}
	}
	return node.Kind == yaml.MappingNode
}

// repairer quotes one-line values that hold a colon or start with a character that YAML reserves.
type repairer struct {
	// blockIndent is that of the key whose block scalar is being read, or -1.
	blockIndent int
}

func (r *repairer) repair(l line) string {
	if r.blockIndent >= 0 && (l.indent > r.blockIndent || strings.TrimSpace(l.text) == "") {
		return l.text
	}
	r.blockIndent = -1
	value, _, _ := strings.Cut(l.value, " #")
	switch {
	case value == "" || strings.ContainsAny(value[:1], `"'#`):
		return l.text
	case strings.ContainsAny(value[:1], "|>"):
		r.blockIndent = l.indent
		return l.text
	case strings.Contains(value, ": ") || strings.ContainsAny(value[:1], "[{@`") && yaml.Unmarshal([]byte("key: "+value), new(yaml.Node)) != nil:
		return l.text[:l.indent] + l.key + ": '" + strings.ReplaceAll(value, "'", "''") + "'"
	}
	return l.text
}
