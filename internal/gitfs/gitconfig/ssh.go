package gitconfig

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// SSH is the user's ssh program.
type SSH struct {
	// Command is the program and its first arguments.
	Command []string
	// Variant is ssh, plink, putty, tortoiseplink or simple; empty when only
	// running the program can tell.
	Variant string
}

// SSH chooses as git does: GIT_SSH_COMMAND, core.sshCommand, GIT_SSH, then ssh.
func (c *Config) SSH() SSH {
	program := cmp.Or(os.Getenv("GIT_SSH"), "ssh")
	ssh := SSH{Command: []string{program}}
	if line := strings.TrimSpace(cmp.Or(os.Getenv("GIT_SSH_COMMAND"), c.last("core", "sshcommand"))); line != "" {
		// The arguments stay apart from the shell's text.
		ssh.Command = []string{"/bin/sh", "-c", line + ` "$@"`, "ssh"}
		program = strings.Trim(strings.Fields(line)[0], `"'`)
	}
	switch name := filepath.Base(program); name {
	case "ssh", "plink", "tortoiseplink":
		ssh.Variant = name
	}
	if variant := cmp.Or(os.Getenv("GIT_SSH_VARIANT"), c.last("ssh", "variant"), "auto"); variant != "auto" {
		ssh.Variant = variant
	}
	return ssh
}
