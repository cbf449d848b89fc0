package verify

import (
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// The types of the packages below, so that most callers need only this one.
type (
	// Client is a program that installs packages.
	Client = rule.Client
	// Severity says how much a finding matters to the list's maintainer.
	Severity = rule.Severity
	// Effect is what a client does about a finding.
	Effect = rule.Effect
	// Finding is one fault at one place.
	Finding = rule.Finding
	// Fix is a repair to a finding's file.
	Fix = rule.Fix
	// Rule is one row of the rule table.
	Rule = rule.Rule
	// Plugin is what a folder's files say.
	Plugin = plugin.Plugin
	// Definition is a plugin as one client loads it, with nothing masked.
	Definition = plugin.Definition
	// Format names the manifest that describes a plugin.
	Format = plugin.Format
	// Contents lists the parts of a plugin that load.
	Contents = part.Contents
	// Skill is a folder with a SKILL.md.
	Skill = part.Skill
	// Server is an MCP server without the values of its variables and headers.
	Server = part.Server
	// ServerSpec is an MCP server as its file defines it.
	ServerSpec = part.ServerSpec
	// Service is a long-lived process under sh.iva/services.
	Service = part.Service
)

// The values of those types.
const (
	Iva         = rule.Iva
	Codex       = rule.Codex
	OpenChamber = rule.OpenChamber

	Error   = rule.Error
	Warning = rule.Warning
	Note    = rule.Note

	RefusesList = rule.RefusesList
	SkipsEntry  = rule.SkipsEntry
	FailsToAdd  = rule.FailsToAdd
	DropsPart   = rule.DropsPart
	Unchecked   = rule.Unchecked

	FormatPortable = plugin.FormatPortable
	FormatCodex    = plugin.FormatCodex
	FormatClaude   = plugin.FormatClaude
	FormatCursor   = plugin.FormatCursor
	FormatEntry    = plugin.FormatEntry
)

// RulesVersion changes whenever the same files could give another result, which voids cached ones.
const RulesVersion = 1

var clients = []Client{Iva, Codex}

// Rules returns the rule table, sorted by id.
func Rules() []*Rule { return rule.All() }

// Namespace returns the prefix of a plugin's tools in Iva. Two plugins with code cannot share one.
func Namespace(pluginName string) string { return part.Namespace(pluginName) }
