package launch

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/mcpproxy"
)

// Prepare makes what a plugin's processes need on disk: its data folder and tokens.
func (p Plugin) Prepare() error {
	if err := os.MkdirAll(p.Dir.PluginData(p.Record.Name), 0o700); err != nil {
		return err
	}
	for _, server := range stdioServers(p.Definition) {
		if _, err := p.token(server.Name); err != nil {
			return err
		}
	}
	return nil
}

// token returns a proxy's token, making one if there is none.
func (p Plugin) token(server string) (string, error) {
	path := p.Dir.TokenFile(p.Record.Name, server)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if token := strings.TrimSpace(string(text)); token != "" {
		// A restored backup may have widened the mode.
		return token, os.Chmod(path, 0o600)
	}
	var secret [32]byte
	rand.Read(secret[:])
	token := hex.EncodeToString(secret[:])
	return token, durable.WriteFile(path, []byte(token+"\n"), 0o600)
}

// ServeProxy runs one stdio server behind its proxy. Listening hears the address once it is taken.
func (p Plugin) ServeProxy(ctx context.Context, server string, log io.Writer, listening func(url string)) error {
	proxy, err := p.findProxy(server)
	if err != nil {
		return err
	}
	token, err := p.token(server)
	if err != nil {
		return err
	}
	// A working folder under PLUGIN_DATA has no one else to make it.
	if strings.HasPrefix(proxy.Program.Dir, p.Dir.PluginData(proxy.Plugin)) {
		if err := os.MkdirAll(proxy.Program.Dir, 0o700); err != nil {
			return err
		}
	}
	listener, err := listen(ctx, proxy.Port)
	if err != nil {
		return fmt.Errorf("%w; is this proxy already running?", err)
	}
	slim()
	listening(mcpproxy.URL(proxy.Port))
	return mcpproxy.Proxy{Name: proxy.Label(), Token: token, Server: proxy.Program, Log: log}.Serve(ctx, listener)
}

// slim suits the runtime to a process that stays for months and only relays.
func slim() {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(35)
	debug.FreeOSMemory()
}

func (p Plugin) findProxy(server string) (Process, error) {
	all, err := p.Processes()
	at := slices.IndexFunc(all, func(candidate Process) bool { return candidate.IsProxy && candidate.Part == server })
	switch {
	case err != nil:
		return Process{}, err
	case at < 0:
		return Process{}, fmt.Errorf("%s has no stdio server %q; see `iva plugin list`", p.Record.Name, server)
	case all[at].Port == 0:
		return Process{}, fmt.Errorf("%s has no port yet; run `iva plugin sync`", all[at].Label())
	}
	return all[at], nil
}
