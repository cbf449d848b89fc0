package agentbuild

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// Plugin is what an enabled plugin puts in a version. With neither code nor connections, that is nothing.
type Plugin struct {
	Name string
	// Code is set for a plugin with an eve extension.
	Code *Code
	// Connections are its MCP servers, and must be empty unless it is trusted.
	Connections []Connection
	// WithoutSettings says that the settings file of this name is a namesake's, and will be gone when the version runs.
	WithoutSettings bool `json:"-"`
}

// Code is a plugin's files.
type Code struct {
	// Folder is where they are now, which may be a staging folder.
	Folder string `json:"-"`
	Digest string
}

// Connection leads the agent to an MCP server.
type Connection struct {
	Server string
	// URL is a remote server's, or that of the proxy before a stdio server.
	URL         string
	Description string
	// Headers may name ${VARIABLES} of the plugin's .env, which are read at each call.
	Headers map[string]string
	// TokenFile, if set, holds a bearer token, which is read at each call.
	TokenFile string
}

func (p Plugin) fingerprint() string {
	if p.Code == nil && len(p.Connections) == 0 {
		return ""
	}
	if len(p.Connections) == 0 {
		p.Connections = nil
	}
	text, _ := json.Marshal(p) // strings always encode
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

func fingerprints(plugins []Plugin) map[string]string {
	all := map[string]string{}
	for _, p := range plugins {
		if fingerprint := p.fingerprint(); fingerprint != "" {
			all[p.Name] = fingerprint
		}
	}
	return all
}

// PluginError is a failure that one plugin caused.
type PluginError struct {
	Name string
	Err  error
}

func (e *PluginError) Error() string { return fmt.Sprintf("%s does not build: %v", e.Name, e.Err) }

func (e *PluginError) Unwrap() error { return e.Err }
