package transport

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/child"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/gitconfig"
	"github.com/marketplace-index/marketplace-index/internal/gitfs/network"
	"github.com/marketplace-index/marketplace-index/internal/source"
)

// maxLogins stays under sshd's default MaxStartups of ten, past which it drops connections.
const maxLogins = 8

// NewSSH reads a repository through the user's ssh.
func NewSSH(e source.Endpoint, access Access, idle *Idle) *Pipe {
	return &Pipe{
		idle: idle, private: true,
		begin: func(ctx context.Context) (*network.Watch, error) {
			return access.Network.Begin(ctx, e.HostPort(), maxLogins)
		},
		connect: func(ctx context.Context) (duplex, error) {
			command, err := sshCommand(ctx, e, access)
			if err != nil {
				return nil, err
			}
			return start(ctx, "ssh to "+e.Host, command)
		},
	}
}

func sshCommand(ctx context.Context, e source.Endpoint, access Access) ([]string, error) {
	ssh := access.Config.SSH()
	guarded := access.Guard.Applies(e.HostPort())
	var settings map[string]string
	if ssh.Variant == "" || ssh.Variant == "ssh" && guarded {
		settings = sshSettings(ctx, ssh, e)
	}
	if ssh.Variant == "" {
		ssh.Variant = "simple"
		if settings != nil {
			ssh.Variant = "ssh"
		}
	}
	options, err := sshOptions(ssh.Variant, e.Port)
	if err != nil {
		return nil, err
	}
	if guarded {
		addresses, err := access.Network.Screen(ctx, cmp.Or(settings["hostname"], e.Host))
		if err != nil {
			return nil, err
		}
		options = append(options, pin(e, settings, addresses)...)
	}
	quoted := "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(remotePath(e)) + "'"
	return slices.Concat(ssh.Command, options, []string{destination(e), "git-upload-pack " + quoted}), nil
}

func destination(e source.Endpoint) string {
	if e.User == nil {
		return e.Host
	}
	return e.User.Username() + "@" + e.Host
}

func sshOptions(variant, port string) (options []string, err error) {
	portFlag := "-P"
	switch variant {
	case "simple":
		if port != "" {
			return nil, errors.New("the ssh program that git is set to use takes no port")
		}
	case "plink", "putty", "tortoiseplink":
		options = []string{"-batch"}
	default:
		options, portFlag = []string{"-o", "SendEnv=GIT_PROTOCOL", "-o", "BatchMode=yes"}, "-p"
	}
	if port != "" {
		options = append(options, portFlag, port)
	}
	return options, nil
}

// sshSettings is what OpenSSH would use for the host, or nil from another program.
func sshSettings(ctx context.Context, ssh gitconfig.SSH, e source.Endpoint) map[string]string {
	options, _ := sshOptions("ssh", e.Port)
	args := slices.Concat(ssh.Command[1:], []string{"-G"}, options, []string{destination(e)})
	listing, err := child.Command(ctx, ssh.Command[0], args...).Output()
	if err != nil {
		return nil
	}
	settings := map[string]string{}
	for line := range strings.SplitSeq(string(listing), "\n") {
		name, value, _ := strings.Cut(line, " ")
		settings[name] = value
	}
	return settings
}

// pin makes ssh connect to an address that was checked, and still expect the
// name's host key. A host that the user's ssh renames or proxies is left alone.
func pin(e source.Endpoint, settings map[string]string, addresses []netip.Addr) []string {
	if len(addresses) == 0 || settings["hostname"] != e.Host || settings["proxycommand"]+settings["proxyjump"] != "" {
		return nil
	}
	// One address must do, and IPv4 is the likelier to have a route.
	address := addresses[max(slices.IndexFunc(addresses, func(a netip.Addr) bool { return a.Unmap().Is4() }), 0)]
	alias := e.Host
	if port := settings["port"]; port != "22" {
		alias = "[" + e.Host + "]:" + port
	}
	return []string{"-o", "HostName=" + address.Unmap().String(), "-o", "HostKeyAlias=" + cmp.Or(settings["hostkeyalias"], alias)}
}
