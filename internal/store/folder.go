package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
)

// sight is what a look at a plugin's folder shows.
type sight struct {
	missing bool
	// digest is empty if the folder cannot be read, or holds a symlink.
	digest string
}

func look(folder string) sight {
	digest, err := within(folder, tree.Digest)
	return sight{missing: errors.Is(err, fs.ErrNotExist) && !exists(folder), digest: digest}
}

func (s sight) matches(record datadir.Plugin) bool {
	return s.digest != "" && s.digest == record.Digest
}

// edited is false for a record without a digest, of which nothing can be told.
func (s sight) edited(record datadir.Plugin) bool {
	return !s.missing && record.Digest != "" && !s.matches(record)
}

// define reads what Iva loads from a folder.
func define(folder string) (*verify.Definition, error) {
	return within(folder, func(files fs.FS) (*verify.Definition, error) {
		return verify.Load(files, verify.Request{Dir: "."}, verify.Iva)
	})
}

// defineAs is define for a folder that must hold the plugin of its own name.
func defineAs(folder string) (*verify.Definition, error) {
	definition, err := define(folder)
	if err == nil && definition.Name != filepath.Base(folder) {
		return nil, fmt.Errorf("its manifest names the plugin %q", definition.Name)
	}
	return definition, err
}

func within[T any](folder string, read func(fs.FS) (T, error)) (T, error) {
	files, err := tree.OpenFolder(folder)
	if err != nil {
		var nothing T
		return nothing, err
	}
	defer files.Close()
	return read(files)
}

// diagnose lists the parts of a plugin that Iva passes over, and why.
func (s *Store) diagnose(definition *verify.Definition) []string {
	diagnostics := []string{}
	for _, finding := range definition.Findings {
		if finding.Effects[verify.Iva] != "" || finding.Grade([]verify.Client{verify.Iva}, false) != verify.Note {
			diagnostics = append(diagnostics, fmt.Sprintf("%s: %s [%s]", finding.Position(), finding.Message, finding.Rule))
		}
	}
	for _, skill := range definition.Skills {
		if own := filepath.Join(s.Dir.OwnSkills(), path.Base(skill.Path)); exists(own) || exists(own+".md") {
			diagnostics = append(diagnostics, fmt.Sprintf("your own skill %s wins over this plugin's", path.Base(skill.Path)))
		}
	}
	return diagnostics
}
