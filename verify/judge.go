package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Found is what came of following an entry's target. It is zero for [TargetNone].
type Found struct {
	Place   Place
	Plugin  *Plugin
	Problem *Problem
}

// Judge combines an entry with what was found at its target. It does no I/O and
// changes nothing, so one plugin can be judged for many entries at once.
func (l *List) Judge(e *Entry, found Found) Result {
	if l.File == manifest.File && found.Plugin != nil {
		return JudgeAlone(found.Plugin)
	}
	r := Result{Name: e.Name, Kind: KindPlugin, Target: e.Target, Findings: slices.Clone(e.findings)}
	log := rule.NewLog(clients...)
	found.Plugin = e.meant(found.Plugin)
	switch {
	case found.Problem != nil:
		e.reportProblem(log, found.Problem)
		r.dropSpelling(found.Problem)
	case found.Plugin != nil:
		r.describe(found.Plugin)
		e.checkLink(log, found.Place)
		r.Findings = append(r.Findings, e.adopt(found, l.checkNames(log, e, found.Plugin))...)
	case e.Target.Kind != TargetNone:
		log.Add(rule.SourceUnchecked, e.at("source"), "the source was not fetched")
	}
	r.fillFrom(plugin.AboutOf(e.JSON))
	l.reportSinks(log, e)
	l.warnOfIvaCLI(log, e)
	if found.Plugin != nil && found.Plugin.Extension != nil {
		extendToHost(r.Findings[:len(e.findings)])
		extendToHost(log.Findings())
		r.addListed(e, found)
	}
	r.Findings = append(r.Findings, log.Findings()...)
	return r.concluded()
}

// JudgeAlone judges a plugin that has no list. Findings name files relative to its folder.
func JudgeAlone(p *Plugin) Result {
	r := Result{Name: p.Name, Kind: KindPlugin, Target: Target{Kind: TargetLocal, Path: "."}, Findings: slices.Clone(p.Findings)}
	r.describe(p)
	if p.Extension != nil {
		r.addExtension(p, func(f Finding) Finding { return f })
		r.Name = cmp.Or(r.Name, r.ID, unnamed)
	}
	return r.concluded()
}

func (r *Result) describe(p *Plugin) {
	r.Format, r.Contents = p.Format, p.Contents
	r.fillFrom(p.About)
}

func (r *Result) fillFrom(about plugin.About) {
	r.Version, r.Description = cmp.Or(r.Version, about.Version), cmp.Or(r.Description, about.Description)
	if len(r.Keywords) == 0 {
		r.Keywords = about.Keywords
	}
}

// dropSpelling withdraws Codex's objection to how a path is written when it leads to nothing anyway.
func (r *Result) dropSpelling(problem *Problem) {
	if problem.ofPath && problem.Kind == Missing {
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Rule == rule.SourcePath.ID })
	}
}

func (r Result) concluded() Result {
	r.Clients = Verdicts{}
	for _, client := range r.judges() {
		r.Clients[client] = verdict(r.Findings, client)
	}
	if r.Clients[Iva] != Yes {
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Rule == rule.IvaCLI.ID })
	}
	for i, f := range r.Findings {
		r.Findings[i].Entry, r.Findings[i].Severity = r.Name, r.grade(f)
	}
	slices.SortStableFunc(r.Findings, byPosition)
	return r
}

func (e *Entry) at(key string) rule.Spot { return e.file.Value(cmp.Or(e.JSON.Get(key), e.JSON)) }

func (e *Entry) reportProblem(log rule.Log, p *Problem) {
	at := e.file.Value(e.culprit(p))
	switch {
	case p.otherCase != "" && e.path != nil:
		log.Add(rule.PathCase, at, "the folder is %q, not %q", p.otherCase, e.Target.Path).Rewrite(e.path.Span, dotSlash(p.otherCase))
	case p.Kind == Submodule && e.standIn().StandsIn():
		log.Add(rule.SourceSubmodule, at, "%s", p.Message)
	case p.Kind == Missing || p.Kind == Submodule:
		log.Add(rule.SourceMissing, at, "%s", p.Message)
	case p.Kind == Outside && e.Target.Kind == TargetGit:
		log.Add(rule.SourceMissing, at, "%s", p.Message)
	case p.Kind == Outside:
		log.Add(rule.SourceOutside, at, "%s", p.Message)
	case p.Kind == Unreachable:
		log.Add(rule.SourceUnchecked, at, "%s", p.Message)
	default:
		log.Add(rule.SourceRefused, at, "%s", p.Message)
	}
}

// culprit returns the part of the source that a problem is about.
func (e *Entry) culprit(p *Problem) *jsondoc.Value {
	if p.ofPath && e.path != nil {
		return e.path
	}
	return e.JSON.Get("source")
}

func (e *Entry) checkLink(log rule.Log, place Place) {
	if e.Target.Kind == TargetGit && e.Target.Path != "." && cmp.Or(place.Dir, e.Target.Path) != e.Target.Path {
		log.Add(rule.SourceSymlink, e.file.Value(e.path), "%q is a symlink to %q", e.Target.Path, place.Dir)
	}
}

// checkNames compares the entry's name with that in each client's manifest, and returns the manifests that differ.
func (l *List) checkNames(log rule.Log, e *Entry, p *Plugin) []string {
	var differing []string
	// An entry that needs another name anyway is not told that it also differs.
	for _, f := range e.findings {
		if f.Rule == rule.EntryName.ID || f.Rule == rule.EntryShape.ID && f.Effects[Iva] != "" {
			log = refusing(log, f.Effects[Iva] != "", f.Effects[Codex] != "")
		}
	}
	for _, client := range clients {
		manifest, read := p.Manifests[client]
		name := cmp.Or(manifest.Name, l.folderName(e))
		if !read || name == e.Name || slices.Contains(differing, manifest.File) {
			continue
		}
		differing = append(differing, manifest.File)
		readers := refusing(log, p.Manifests[Iva] != manifest, p.Manifests[Codex] != manifest)
		if manifest.Name == "" {
			readers.Add(rule.NameMismatch, e.at("name"), "%s has no name, and the folder that Codex names the plugin after is not %q", manifest.File, e.Name)
		} else {
			readers.Add(rule.NameMismatch, e.at("name"), "the entry is named %q, but %s names the plugin %q", e.Name, manifest.File, name)
		}
	}
	return differing
}

// folderName returns what Codex calls a plugin whose manifest has no name; "" where that is random.
func (l *List) folderName(e *Entry) string {
	switch cloned := e.JSON.Get("source").Get("url") != nil; {
	case e.Target.Path != ".":
		return path.Base(e.Target.Path)
	case e.Target.Kind == TargetLocal && !cloned:
		return l.Name
	}
	return ""
}

// adopt moves a plugin's findings to where the entry found it. What they say of
// the name in a manifest that differs from the entry would repeat that mismatch.
func (e *Entry) adopt(found Found, differing []string) []Finding {
	findings := slices.Clone(found.Plugin.EntryFindings)
	for _, f := range found.Plugin.Findings {
		if (f.Rule == rule.ManifestName.ID || f.Rule == rule.ManifestNameless.ID) && slices.Contains(differing, f.File) {
			continue
		}
		findings = append(findings, e.moved(f, found.Place))
	}
	return findings
}

func (e *Entry) moved(f Finding, to Place) Finding {
	f.File = path.Join(to.Dir, f.File)
	if e.Target.Kind != TargetLocal {
		f.Repository, f.Fix = cmp.Or(e.Target.URL, "npm:"+e.Target.Package), nil
	} else if f.Fix != nil && f.Fix.Executable != "" {
		f.Fix = &Fix{Executable: path.Join(to.Dir, f.Fix.Executable)}
	}
	return f
}

// reportSinks gives an entry the reason for which its list is refused, unless the entry is that reason.
func (l *List) reportSinks(log rule.Log, e *Entry) {
	for _, client := range clients {
		cause, sunk := l.sinks[client]
		if sunk && !slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Effects[client] == RefusesList }) {
			why := fmt.Sprintf("%s (line %d)", cause.Message, cause.Line)
			log.For(client).Add(rule.ListRefused, e.at("name"), "%s refuses the whole list: %s", client.Title(), why)
		}
	}
}

func (l *List) warnOfIvaCLI(log rule.Log, e *Entry) {
	const message = "Iva's own CLI does not read %s"
	switch faults := l.JSON.Faults; {
	case l.File != ListFile:
		log.Add(rule.IvaCLI, e.at("name"), message, "a list in "+l.File)
	case len(faults) > 0 && faults[0].Cause == jsondoc.BOM:
		log.Add(rule.IvaCLI, e.at("name"), message, "a list with a byte order mark")
	case e.beyondIvaCLI != "":
		log.Add(rule.IvaCLI, e.at("source"), message, e.beyondIvaCLI)
	}
}
