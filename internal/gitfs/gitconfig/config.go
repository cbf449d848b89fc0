// Package gitconfig answers what the user's git would do for a URL: how it would
// rewrite it, connect to it and log in. It reads the system's, the user's and the
// environment's settings, never a repository's own, and it never prompts or writes.
package gitconfig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/child"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/fault"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// commandTimeout bounds git config and each call of the credential helpers.
const commandTimeout = 10 * time.Second

// Config is git's configuration, as it was when loaded.
type Config struct {
	settings []setting
	hosts    network.Hosts
}

// setting is one line, section.scope.name=value.
type setting struct{ section, scope, name, value string }

// Load runs git once. Without git the configuration is empty.
func Load(ctx context.Context) (*Config, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	listing, err := child.Command(ctx, "git", "config", "--list", "-z").Output()
	if err == nil || errors.Is(err, exec.ErrNotFound) {
		return parse(string(listing)), nil
	}
	// Going on without it could bypass a proxy or a mirror.
	reason := err.Error()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		reason = string(exit.Stderr)
	}
	return nil, fmt.Errorf("git's configuration cannot be read: %s", fault.Quote(reason))
}

func parse(listing string) *Config {
	c := &Config{}
	for line := range strings.SplitSeq(listing, "\x00") {
		key, value, hasValue := strings.Cut(line, "\n")
		if !hasValue {
			value = "true"
		}
		section, rest, _ := strings.Cut(key, ".")
		dot := strings.LastIndexByte(rest, '.')
		s := setting{section, rest[:max(dot, 0)], rest[dot+1:], value}
		c.settings = append(c.settings, s)
		if section == "url" && s.name == "insteadof" || section == "http" || section == "credential" {
			if address := BaseAddress(s.scope); address != "" {
				c.hosts = append(c.hosts, address)
			}
		}
	}
	return c
}

// Hosts are the host:port pairs that the configuration names.
func (c *Config) Hosts() network.Hosts { return c.hosts }

// BaseAddress is the host:port in the start of a URL, or empty if it has none.
func BaseAddress(base string) string {
	e, err := source.ParseEndpoint(base + "/x")
	if err != nil || e.Host == "" {
		return ""
	}
	return e.HostPort()
}

// Rewrite applies the longest url.<base>.insteadOf that matches, and returns that base.
func (c *Config) Rewrite(address string) (rewritten, base string) {
	longest := -1
	for _, s := range c.settings {
		if s.section == "url" && s.name == "insteadof" && len(s.value) > longest && strings.HasPrefix(address, s.value) {
			longest, base = len(s.value), s.scope
		}
	}
	return base + address[max(longest, 0):], base
}

func (c *Config) last(section, name string) (value string) {
	for _, s := range c.settings {
		if s.section == section && s.scope == "" && s.name == name {
			value = s.value
		}
	}
	return value
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return home + "/" + rest
	}
	return path
}
