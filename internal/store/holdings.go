package store

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/agentbuild"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/mcpproxy"
	"github.com/marketplace-index/marketplace-index/internal/store/content"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

// Holdings lists what a version of the agent should hold now.
func (s *Store) Holdings(ctx context.Context) ([]agentbuild.Plugin, error) {
	state, _, err := s.Dir.Read(ctx, s.options.Warn)
	if err != nil {
		return nil, err
	}
	return s.holdingsOf(state.Installed(), s.Dir.Plugin), nil
}

// holdingsOf leaves out the plugins that put nothing in a version, and those that do not load.
func (s *Store) holdingsOf(records []datadir.Plugin, folderOf func(name string) string) (all []agentbuild.Plugin) {
	for _, record := range records {
		if !record.IsEnabled() {
			continue
		}
		if definition, err := define(folderOf(record.Name)); err == nil {
			if p := s.holding(record, definition, folderOf(record.Name)); p.Code != nil || p.Connections != nil {
				all = append(all, p)
			}
		}
	}
	return all
}

func (s *Store) holding(record datadir.Plugin, definition *verify.Definition, folder string) agentbuild.Plugin {
	p := agentbuild.Plugin{Name: record.Name}
	if definition.Code {
		digest, _ := within(folder, codeDigest) // the build meets the same fault, and reports it
		p.Code = &agentbuild.Code{Folder: folder, Digest: digest}
	}
	if !record.Trusted {
		return p
	}
	for _, server := range definition.Servers {
		connection := agentbuild.Connection{Server: server.Name, Description: definition.Description, URL: server.URL, Headers: server.Headers}
		if server.Transport == part.Stdio {
			connection.URL, connection.TokenFile = mcpproxy.URL(record.MCP[server.Name].Port), s.Dir.TokenFile(record.Name, server.Name)
		}
		p.Connections = append(p.Connections, connection)
	}
	return p
}

// codeDigest covers all that code may import, but not the parts that work without a build.
func codeDigest(folder fs.FS) (string, error) {
	files, err := content.Load(folder)
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(files, func(name string, _ *fstest.MapFile) bool {
		return slices.ContainsFunc([]string{plugin.PortableManifest, "mcp.json", "skills", part.IvaFolder + "/services"}, func(other string) bool {
			return strings.HasPrefix(name+"/", other+"/")
		})
	})
	return tree.Digest(files)
}
