// Package part reads what a plugin's folder holds: skills, MCP servers, hooks,
// commands and services.
//
// A fault in one part is a finding and costs only that part. A part is returned
// when at least one of the log's clients loads it.
package part

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/verify/internal/secret"
)

// Parts holds full definitions, secrets included. Show [Parts.Contents] instead.
type Parts struct {
	Skills   []Skill
	Servers  []ServerSpec
	Services []Service
	Hooks    []Hook
	// Commands are the Markdown files that Codex turns into skills.
	Commands []string
	Code     bool
}

// ServerSpec is an MCP server as its file defines it, with no placeholder expanded.
type ServerSpec struct {
	Name string
	// Transport is Stdio, StreamableHTTP or SSE.
	Transport string
	Command   string
	Args      []string
	Env       map[string]string
	Cwd       string
	URL       string
	Headers   map[string]string
	// OtherKeys names what a .mcp.json sets beyond the fields above.
	OtherKeys []string
	// BearerVariable and Disabled are what two of those keys say.
	BearerVariable string
	Disabled       bool
}

// The transports of MCP servers.
const (
	Stdio          = "stdio"
	StreamableHTTP = "streamable-http"
	SSE            = "sse"
)

// Hook is one handler of an event. Command is empty for one that runs none.
type Hook struct{ Event, Command string }

// Contents lists the parts of a plugin that load.
type Contents struct {
	Skills   []Skill   `json:"skills,omitempty"`
	Servers  []Server  `json:"mcp_servers,omitempty"`
	Services []Service `json:"services,omitempty"`
	// Hooks holds the commands that the plugin's hooks run.
	Hooks    []string `json:"hooks,omitempty"`
	Commands []string `json:"commands,omitempty"`
	Code     bool     `json:"code,omitempty"`
}

// Skill is a folder with a SKILL.md.
type Skill struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	Description string `json:"description,omitempty"`
}

// Server is an MCP server. It names variables and headers but leaves out their
// values, which may be secrets.
type Server struct {
	Name      string   `json:"name"`
	Transport string   `json:"transport"`
	Command   string   `json:"command,omitempty"`
	Args      []string `json:"args,omitempty"`
	URL       string   `json:"url,omitempty"`
	Env       []string `json:"env,omitempty"`
	Headers   []string `json:"headers,omitempty"`
}

// Service is a long-lived process under sh.iva/services.
type Service struct {
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`
	Port    int      `json:"port"`
}

// Add takes in the parts of other that p lacks.
func (p *Parts) Add(other Parts) {
	p.Skills = union(p.Skills, other.Skills, func(s Skill) string { return s.Path })
	p.Servers = union(p.Servers, other.Servers, func(s ServerSpec) string { return s.Name })
	p.Services = append(p.Services, other.Services...)
	p.Hooks = append(p.Hooks, other.Hooks...)
	p.Commands = append(p.Commands, other.Commands...)
	p.Code = p.Code || other.Code
}

func union[T any](have, more []T, key func(T) string) []T {
	known := map[string]bool{}
	for _, item := range have {
		known[key(item)] = true
	}
	return append(have, slices.DeleteFunc(more, func(item T) bool { return known[key(item)] })...)
}

// Contents returns the parts with secrets masked and the values of variables and headers left out.
func (p *Parts) Contents() Contents {
	c := Contents{Skills: p.Skills, Commands: p.Commands, Code: p.Code}
	for _, s := range p.Servers {
		c.Servers = append(c.Servers, Server{
			Name: s.Name, Transport: s.Transport, Command: secret.Mask(s.Command), Args: secret.MaskArgs(s.Args),
			URL: secret.Mask(s.URL), Env: slices.Sorted(maps.Keys(s.Env)), Headers: slices.Sorted(maps.Keys(s.Headers)),
		})
	}
	for _, s := range p.Services {
		s.Command, s.Args = secret.Mask(s.Command), secret.MaskArgs(s.Args)
		c.Services = append(c.Services, s)
	}
	for _, hook := range p.Hooks {
		if hook.Command != "" {
			c.Hooks = append(c.Hooks, secret.Mask(hook.Command))
		}
	}
	return c
}

// Summary returns one line, such as `skills: trace; code: sh.iva; mcp: files`. It is empty when nothing loads.
func (c Contents) Summary() string {
	var groups []string
	add := func(label string, names ...string) {
		if len(names) > 0 {
			groups = append(groups, label+": "+strings.Join(names, ", "))
		}
	}
	add("skills", namesOf(c.Skills, func(s Skill) string { return s.Name })...)
	if c.Code {
		add("code", IvaFolder)
	}
	add("mcp", namesOf(c.Servers, func(s Server) string { return s.Name })...)
	add("services", namesOf(c.Services, func(s Service) string { return s.Name })...)
	if len(c.Hooks) > 0 {
		add("hooks", fmt.Sprint(len(c.Hooks)))
	}
	add("commands", namesOf(c.Commands, commandName)...)
	return strings.Join(groups, "; ")
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}
