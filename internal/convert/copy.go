package convert

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

// workingCopy is a plugin in memory, free to be rearranged.
type workingCopy struct {
	fstest.MapFS
	leftBehind []string
}

// copyOf turns a symlink to one of the plugin's own files into that file, and leaves other links behind.
func copyOf(files fs.FS) (*workingCopy, error) {
	c := &workingCopy{MapFS: fstest.MapFS{}}
	room := int64(plugin.MaxBytes)
	err := tree.Walk(files, ".", plugin.Limits, func(name string, entry fs.DirEntry) error {
		if entry.IsDir() {
			return nil
		}
		target := name
		if !entry.Type().IsRegular() {
			resolved, mode, err := tree.Resolve(files, name)
			if err != nil || !mode.IsRegular() {
				c.leftBehind = append(c.leftBehind, "the link "+name)
				return nil
			}
			target = resolved
		}
		file, err := plugin.ReadFile(files, target, room)
		if err == nil {
			c.MapFS[name], room = file, room-int64(len(file.Data))
		}
		return err
	})
	return c, err
}

func (c *workingCopy) remove(name string) (existed bool) {
	before := len(c.MapFS)
	maps.DeleteFunc(c.MapFS, func(file string, _ *fstest.MapFile) bool { return file == name || strings.HasPrefix(file, name+"/") })
	return len(c.MapFS) < before
}

func (c *workingCopy) replace(name string, data []byte) {
	if c.remove(name) {
		c.leftBehind = append(c.leftBehind, "the original "+name)
	}
	c.MapFS[name] = &fstest.MapFile{Data: data, Mode: 0o644}
}

// gatherSkills puts each skill directly under skills/, and returns the new place of
// each old one. The old folder's other files stay too, for whatever names them by path.
func (c *workingCopy) gatherSkills(skills []verify.Skill) map[string]string {
	places, taken := map[string]string{}, map[string]bool{}
	for _, skill := range skills {
		if path.Dir(skill.Path) == part.SkillsFolder {
			places[skill.Path], taken[skill.Path] = skill.Path, true
		}
	}
	original := maps.Clone(c.MapFS)
	for _, skill := range skills {
		place := freePlace(skill, taken)
		if places[skill.Path] != "" || place == "" {
			continue
		}
		places[skill.Path], taken[place] = place, true
		if c.MapFS[skillFile(place)] != nil || c.MapFS[place] != nil {
			c.remove(place) // another client's variant of this skill
		}
		for name, file := range original {
			if below, inside := strings.CutPrefix(name, skill.Path+"/"); inside {
				c.MapFS[path.Join(place, below)] = file
			}
		}
		delete(c.MapFS, skillFile(skill.Path))
	}
	return places
}

func freePlace(skill verify.Skill, taken map[string]bool) string {
	flat := strings.ReplaceAll(strings.TrimPrefix(skill.Path, part.SkillsFolder+"/"), "/", "-")
	for _, name := range []string{skill.Name, path.Base(skill.Path), flat} {
		if place := path.Join(part.SkillsFolder, name); part.IsIvaName(name) && !taken[place] {
			return place
		}
	}
	return ""
}

// nameSkills gives a name to each skill that Iva dropped: Codex takes the folder's, Iva wants the line.
func (c *workingCopy) nameSkills(places map[string]string, loaded *verify.Definition) (changed bool) {
	for _, place := range places {
		if slices.ContainsFunc(loaded.Skills, func(s verify.Skill) bool { return s.Path == place }) || !part.IsIvaName(path.Base(place)) {
			continue
		}
		file := c.MapFS[skillFile(place)]
		opening, rest, _ := bytes.Cut(file.Data, []byte("\n"))
		c.MapFS[skillFile(place)] = &fstest.MapFile{Data: slices.Concat(opening, []byte("\nname: "+path.Base(place)+"\n"), rest), Mode: file.Mode}
		changed = true
	}
	return changed
}
