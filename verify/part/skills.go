package part

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/internal/frontmatter"
	"github.com/marketplace-index/marketplace-index/verify/internal/secret"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

const (
	maxSkillName = 64
	// MaxDescription is the length, in characters, at which descriptions are cut.
	MaxDescription = 1024
	// codexSkillDepth is how many folders below a skills root Codex looks.
	codexSkillDepth = 6
)

// candidate is a file named SKILL.md, in any letter case, below a skills root.
type candidate struct {
	Node
	// folders leads from the root to the file.
	folders []string
}

func (f *Folder) candidates(l Layout) []candidate {
	var found []candidate
	seen := map[string]bool{}
	// Inner roots first, so that a file's depth counts from the nearest.
	for _, root := range slices.Backward(slices.Sorted(slices.Values(l.Skills))) {
		for node := range f.Below(root) {
			if node.IsFile() && strings.EqualFold(node.Name(), SkillFile) && !seen[node.Path] {
				seen[node.Path] = true
				steps := strings.Split(node.Path[len(root)+1:], "/")
				found = append(found, candidate{node, steps[:len(steps)-1]})
			}
		}
	}
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Compare(a.Path, b.Path) })
	return found
}

func (c candidate) hidden() bool {
	return slices.ContainsFunc(c.folders, func(name string) bool { return name[0] == '.' })
}

func (c candidate) inReach(l Layout) bool {
	if l.Portable {
		return len(c.folders) == 1
	}
	return len(c.folders) <= codexSkillDepth
}

func (c candidate) found(l Layout) bool { return c.Name() == SkillFile && c.inReach(l) && !c.hidden() }

func (f *Folder) skillFiles(l Layout) []string {
	var names []string
	for _, c := range f.candidates(l) {
		if c.found(l) {
			names = append(names, c.Path)
		}
	}
	return names
}

func (r Reader) skills(l Layout) []Skill {
	var skills []Skill
	for _, c := range r.candidates(l) {
		if !c.found(l) {
			r.misplaced(c, l)
		} else if skill, ok := r.skill(c, l.Portable); ok {
			skills = append(skills, skill)
		}
	}
	return skills
}

// insideSkill reports whether a file belongs to another skill, which makes it an example or reference and no loss.
func (f *Folder) insideSkill(c candidate) bool {
	dir := path.Dir(c.Path)
	for range c.folders {
		if other := f.At(dir + "/" + SkillFile); other.IsFile() && other.Path != c.Path {
			return true
		}
		dir = path.Dir(dir)
	}
	return false
}

func (r Reader) misplaced(c candidate, l Layout) {
	switch at := rule.Path(c.Path); {
	case r.insideSkill(c):
	case c.hidden():
		r.Log.Add(rule.SkillHidden, at, "the skill is in a hidden folder")
	case c.Name() != SkillFile && len(c.folders) > 0:
		r.Log.Add(rule.SkillPlace, at, "the file is named %q, not %q", c.Name(), SkillFile)
	case c.Name() != SkillFile:
	case l.Portable:
		r.Log.Add(rule.SkillPlace, at, "the skill is not in a direct child of skills/")
	default:
		r.Log.Add(rule.SkillPlace, at, "the skill is more than %d folders deep", codexSkillDepth)
	}
}

func (r Reader) skill(c candidate, portable bool) (Skill, bool) {
	name := c.Path
	log, file, folder := r.Log.Part(), r.head(name), path.Base(path.Dir(name))
	matter := frontmatter.Parse(file.Data)
	if matter.Fault != nil && r.insideSkill(c) {
		return Skill{}, false
	}
	if bytes.HasPrefix(file.Data, []byte(frontmatter.BOM)) {
		log.For(rule.Codex).Add(rule.SkillFrontmatter, file.At(0), "the file starts with a byte order mark (BOM)").
			Replace(jsondoc.Span{End: len(frontmatter.BOM)}, "")
	}
	if !IsIvaName(folder) {
		log.For(rule.Iva).Add(rule.SkillPlace, rule.Path(name), "Iva does not allow the folder name %q", folder)
	}
	checkMatter(log, file, matter, folder)
	skill := Skill{Name: cmp.Or(matter.Name.Text, folder), Path: path.Dir(name), Description: Prose(matter.Description.Text)}
	if portable {
		skill.Name = folder
		checkSkillSpec(log, file, matter, folder)
	}
	return skill, log.Loads()
}

func checkMatter(log rule.Log, file *rule.File, matter frontmatter.Matter, folder string) {
	name, description := matter.Name, matter.Description
	switch {
	case matter.Fault != nil:
		if name.Text != "" && description.Text != "" {
			log = log.For(rule.Codex) // Iva needs no more than those two lines
		}
		log.Add(rule.SkillFrontmatter, file.At(matter.Fault.Offset), "%s", matter.Fault.Message)
	case description.Text == "":
		log.Add(rule.SkillField, file.At(description.Offset), `the frontmatter has no "description"`)
	case name.Text == "":
		log.For(rule.Iva).Add(rule.SkillField, file.At(name.Offset), `the frontmatter has no "name"`)
	}
	if n := utf8.RuneCountInString(cmp.Or(name.Text, folder)); n > maxSkillName {
		log.For(rule.Codex).Add(rule.SkillField, file.At(name.Offset), "the name has %d characters; Codex takes %d", n, maxSkillName)
	}
}

func checkSkillSpec(log rule.Log, file *rule.File, matter frontmatter.Matter, folder string) {
	name, description := matter.Name, matter.Description
	foreign := func(r rune) bool {
		return r != '-' && !unicode.IsDigit(r) && (!unicode.IsLetter(r) || unicode.IsUpper(r))
	}
	switch {
	case !log.Loads() || name.Text == "":
	case name.Text != folder:
		log.Add(rule.SkillSpec, file.At(name.Offset), "the skill is named %q, but its folder %q", name.Text, folder)
	case strings.ContainsFunc(folder, foreign) || strings.Contains("-"+folder+"-", "--"):
		log.Add(rule.SkillSpec, file.At(name.Offset), "the name %q is not lower-case words joined by hyphens", folder)
	case utf8.RuneCountInString(description.Text) > MaxDescription:
		log.Add(rule.SkillSpec, file.At(description.Offset), "the description is longer than %d characters", MaxDescription)
	}
}

// Prose prepares an author's text for showing: valid UTF-8, of bounded length, with tokens masked.
func Prose(text string) string {
	return rule.Clip(secret.MaskTokens(strings.ToValidUTF8(text, "\ufffd")), MaxDescription)
}
