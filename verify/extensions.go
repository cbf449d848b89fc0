package verify

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// unnamed stands for the id of an extension that has no valid one.
const unnamed = "extension"

// ReadSource is [ReadList], except that an extension with no list beside it is a list of one: itself.
func ReadSource(fsys fs.FS, origin Origin) (*List, error) {
	list, err := ReadList(fsys, origin)
	if !errors.Is(err, ErrNoList) {
		return list, err
	}
	file, readErr := ReadJSON(fsys, manifest.File, part.MaxFileBytes)
	if readErr != nil && !errors.Is(readErr, fs.ErrNotExist) && !errors.Is(readErr, tree.ErrLimit) {
		return nil, readErr
	}
	if readErr != nil || !manifest.Declares(file) {
		return nil, err
	}
	m := manifest.Parse(rule.NewLog(OpenChamber), file)
	self := &Entry{Name: rule.Clip(cmp.Or(m.ID, unnamed), tree.MaxFileName), Target: Target{Kind: TargetLocal, Path: "."}, file: file}
	return &List{Name: self.Name, DisplayName: part.Prose(m.Title), File: manifest.File, Raw: file.Data, JSON: file, Origin: origin, Entries: []*Entry{self}}, nil
}

// CheckExtension judges the root of fsys as an extension, whatever else it is.
func CheckExtension(fsys fs.FS) (Result, error) {
	plugins, err := Inspect(fsys, []Request{{Dir: ".", AsExtension: true}})
	if err != nil {
		return Result{}, err
	}
	if plugins[0].Extension == nil {
		return Result{}, fmt.Errorf("the extension is %w to check", tree.ErrLimit)
	}
	return JudgeAlone(&Plugin{Extension: plugins[0].Extension}), nil
}

// meant narrows a folder that is both a plugin and an extension to the one that the entry names, if it names just one.
func (e *Entry) meant(p *Plugin) *Plugin {
	if p == nil || p.Extension == nil || p.Format == "" {
		return p
	}
	narrowed := *p
	switch asPlugin, asExtension := p.Name == e.Name, p.Extension.ID == e.Name; {
	case !asExtension:
		narrowed.Extension = nil
	case !asPlugin:
		narrowed = Plugin{Extension: p.Extension}
	}
	return &narrowed
}

func (r *Result) addExtension(p *Plugin, move func(Finding) Finding) {
	x := p.Extension
	if p.Format == "" {
		r.Kind = KindExtension
		r.Version, r.Description = x.Version, cmp.Or(x.Description, r.Description)
	}
	r.fillFrom(plugin.About{Description: x.Title, Keywords: x.Keywords})
	r.ID, r.Permissions, r.Extension = x.ID, manifest.Names(x.Permissions), &x.Summary
	for _, f := range x.Findings {
		r.Findings = append(r.Findings, move(f))
	}
	if x.TooOld != nil {
		r.tooOld = new(move(*x.TooOld))
	}
}

// addListed adds the extension that an entry points at.
func (r *Result) addListed(e *Entry, found Found) {
	r.addExtension(found.Plugin, func(f Finding) Finding { return e.moved(f, found.Place) })
	if r.ID != "" && r.ID != e.Name {
		log := rule.NewLog(OpenChamber)
		log.Add(rule.NameMismatch, e.at("name"), "the entry is named %q, but the extension's id is %q", e.Name, r.ID)
		r.Findings = append(r.Findings, log.Findings()...)
	}
}

// Summary names the contents in one line.
func (r Result) Summary() string {
	groups := []string{r.Contents.Summary()}
	if r.Extension != nil {
		groups = append(groups, "extension")
	}
	if len(r.Permissions) > 0 {
		groups = append(groups, "permissions: "+strings.Join(r.Permissions, ", "))
	}
	return strings.TrimPrefix(strings.Join(groups, "; "), "; ")
}

// judges returns the clients that give the result a verdict.
func (r Result) judges() []Client {
	switch {
	case r.Kind == KindExtension:
		return []Client{OpenChamber}
	case r.Extension != nil:
		return []Client{Iva, Codex, OpenChamber}
	}
	return slices.Clone(clients)
}

// grade keeps as an error what makes Codex refuse a whole list, though an extension's entry is the cause.
func (r Result) grade(f Finding) Severity {
	if f.Effects[Codex] == RefusesList {
		return f.Grade(append(r.WrittenFor(), Codex), false)
	}
	return f.Grade(r.WrittenFor(), false)
}

// With returns the result with further findings, and with the verdicts that follow.
func (r Result) With(findings ...Finding) Result {
	r.Findings = slices.Concat(r.Findings, findings)
	return r.concluded()
}

// AtHost returns the result for one version of OpenChamber. It needs a result that was judged, not one read from a cache.
func (r Result) AtHost(version string) Result {
	if version == "" || r.tooOld == nil || manifest.HostMeets(version, r.Extension.MinHost) {
		return r
	}
	f := *r.tooOld
	f.Message += fmt.Sprintf(", and the host is %q", version)
	return r.With(f)
}

// extendToHost marks the findings about an entry or its list that keep iva from following it: no host gets that extension by name.
func extendToHost(findings []Finding) {
	for i, f := range findings {
		if effect := f.Effects[Iva]; effect.Blocks() {
			findings[i].Effects = maps.Clone(f.Effects)
			findings[i].Effects[OpenChamber] = effect
		}
	}
}
