package plugin

import (
	"errors"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/extension"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// inspection is the check of one folder, as it passes through the stages.
type inspection struct {
	Request
	folder        func() (*part.Folder, error)
	log, entryLog rule.Log
	reader        part.Reader
	tooLarge      error

	plugin Plugin
	// views has two members when the clients choose different manifests.
	views []view
	parts part.Parts

	// forHost asks that an extension be recognised; extension is nil if there is none.
	forHost   bool
	extension *extension.Check
}

// view is where some clients look for parts.
type view struct {
	clients []rule.Client
	layout  part.Layout
}

// advance runs a stage unless the check has ended. A limit ends only this plugin's check.
func (in *inspection) advance(stage func(*inspection) error) error {
	if in.tooLarge != nil {
		return nil
	}
	err := stage(in)
	if errors.Is(err, tree.ErrLimit) {
		in.tooLarge, err = err, nil
	}
	return err
}

func (in *inspection) scan() error {
	folder, err := in.folder()
	in.reader = part.NewReader(folder, in.log)
	return err
}

// likelyFiles guesses, before any is read, which files the manifests will lead to.
func (in *inspection) likelyFiles() []string {
	guess := part.Layout{
		Skills: []string{part.SkillsFolder}, Commands: []string{part.CommandsFolder},
		Servers: []part.Source{{Path: part.LegacyMCP}}, Hooks: []part.Source{{Path: part.DefaultHooks}},
	}
	var names []string
	if in.reader.At(PortableManifest).IsFile() {
		names = append(names, PortableManifest)
		guess.Servers, guess.Iva = append(guess.Servers, part.Source{Path: part.PortableMCP}), true
	}
	if in.forHost && in.reader.At(manifest.File).Exists() {
		names = append(names, manifest.File)
	}
	if legacy, ok := in.firstLegacy(); ok {
		names = append(names, legacy.File)
	}
	return append(names, in.reader.Needs(guess)...)
}

func (in *inspection) partFiles() []string {
	var names []string
	for _, v := range in.views {
		names = append(names, in.reader.Needs(v.layout)...)
	}
	return names
}

func (in *inspection) readParts() error {
	for _, v := range in.views {
		in.parts.Add(in.reader.For(v.clients...).Read(v.layout))
	}
	if len(in.views) > 0 {
		in.checkTree()
		in.checkUnread()
	}
	in.plugin.Contents = in.parts.Contents()
	return in.reader.Err()
}

func (in *inspection) passesIva() bool {
	blocks := func(f rule.Finding) bool { return f.Effects[rule.Iva].Blocks() }
	return in.tooLarge == nil && !slices.ContainsFunc(in.log.Findings(), blocks)
}

func (in *inspection) result() *Plugin {
	if in.tooLarge != nil {
		finding := rule.TreeUnchecked.Finding("the plugin is " + in.tooLarge.Error())
		finding.File = "."
		delete(finding.Effects, rule.OpenChamber) // no extension was recognised
		return &Plugin{Findings: []rule.Finding{finding}, Circumstantial: errors.Is(in.tooLarge, part.ErrBudget)}
	}
	p := in.plugin // a copy, so that the folder's index can be freed
	p.Findings, p.EntryFindings = in.log.Findings(), in.entryLog.Findings()
	return in.withExtension(&p)
}
