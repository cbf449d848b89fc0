package doctor

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/agentbuild"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
)

const updateCommand = "iva update"

// checkVersion compares the running version of the agent with what it should hold.
func (r *Report) checkVersion(ctx context.Context, s *store.Store) error {
	holdings, err := s.Holdings(ctx)
	if err != nil {
		return err
	}
	running, err := s.Agent.Running()
	if err != nil {
		return err
	}
	for _, p := range holdings {
		if p.Code != nil {
			r.checkSettings(p.Name, s.Dir.ConfigFile(p.Name))
		}
		switch {
		case s.Installation != "" && isMountedIn(s.Installation, p), s.Installation == "" && running.Has(p):
		case s.Installation == "" && s.Agent.Project == "":
			r.add(verify.Warning, p.Name, "waiting for a build: "+piecesOf(p), updateCommand+" --agent-dir FOLDER")
		default:
			r.add(verify.Error, p.Name, "the running version lacks "+piecesOf(p)+" as now installed", updateCommand)
		}
	}
	if running != nil && s.Installation == "" {
		r.checkLeftovers(running, holdings)
	}
	return nil
}

func (r *Report) checkLeftovers(running *agentbuild.Version, holdings []agentbuild.Plugin) {
	for _, name := range slices.Sorted(maps.Keys(running.Plugins)) {
		if !slices.ContainsFunc(holdings, func(p agentbuild.Plugin) bool { return p.Name == name }) {
			r.add(verify.Error, name, "the running version still holds its code or connections", updateCommand)
		}
	}
}

func piecesOf(p agentbuild.Plugin) string {
	switch {
	case p.Code == nil:
		return "its MCP connections"
	case p.Connections == nil:
		return "its code"
	}
	return "its code and MCP connections"
}

// isMountedIn looks for the files that Iva's own CLI generates. They do not say from which commit.
func isMountedIn(installation string, p agentbuild.Plugin) bool {
	agent := filepath.Join(installation, "current", "agent")
	if isAbsent(agent) {
		agent = filepath.Join(installation, "agent")
	}
	var files []string
	if p.Code != nil {
		files = append(files, filepath.Join(agent, "extensions", verify.Namespace(p.Name)+".ts"))
	}
	for _, connection := range p.Connections {
		files = append(files, filepath.Join(agent, "connections", part.ConnectionName(p.Name, connection.Server)+".ts"))
	}
	return !slices.ContainsFunc(files, isAbsent)
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}
