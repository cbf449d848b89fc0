package indexer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// ParseSource reads an operator's source string, letting a path
// that exists win over the owner/repo that it looks like.
func ParseSource(text string) (source.Source, error) {
	if _, err := os.Stat(text); err == nil {
		if text, err = filepath.Abs(text); err != nil {
			return source.Source{}, err
		}
	}
	return source.Parse(text)
}

// ParseSources reads source strings and then the file, if one is named, which
// holds a source a line, with blank lines and # comments. Each list comes once.
func ParseSources(texts []string, file string) ([]source.Source, error) {
	var sources []source.Source
	for _, text := range texts {
		src, err := ParseSource(text)
		if err != nil {
			return nil, err
		}
		sources = append(sources, src)
	}
	if file != "" {
		listed, err := readSources(file)
		if err != nil {
			return nil, err
		}
		sources = append(sources, listed...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(sources, func(src source.Source) bool {
		repeated := seen[src.Key()]
		seen[src.Key()] = true
		return repeated
	}), nil
}

func readSources(file string) ([]source.Source, error) {
	text, err := durable.ReadText(file)
	if err != nil {
		return nil, err
	}
	var sources []source.Source
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t#", " #").Replace(string(text)), "\n") {
		line, _, _ = strings.Cut(" "+line, " #")
		if strings.TrimSpace(line) == "" {
			continue
		}
		src, err := ParseSource(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
		sources = append(sources, src)
	}
	return sources, nil
}
