// Package npm reads a package from an npm registry, as far as the verifier needs it.
// Nothing of a package runs.
package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/verify"
)

// maxMetadata bounds a package's list of versions.
const maxMetadata = 32 << 20

// Release is one version of a package.
type Release struct {
	Version string `json:"version"`
	Dist    struct {
		Tarball   string `json:"tarball"`
		Integrity string `json:"integrity"`
	} `json:"dist"`

	name string
	// namedBy is who vouches for the tarball's address.
	namedBy string
}

type metadata struct {
	Tags     map[string]string  `json:"dist-tags"`
	Versions map[string]Release `json:"versions"`
}

// Resolve finds the release that an entry means. namedBy is the entry's list, whose
// guards apply to a registry that the entry names.
func Resolve(ctx context.Context, web *gitfs.Client, target verify.Target, namedBy string) (*Release, error) {
	registry := target.Registry
	if registry == "" {
		var err error
		if registry, err = usersRegistry(); err != nil {
			return nil, err
		}
		namedBy = registry
	}
	address := strings.TrimSuffix(registry, "/") + "/" + url.PathEscape(target.Package)
	reply, err := web.Get(ctx, gitfs.Remote{URL: address, NamedBy: namedBy}, http.Header{"Accept": {"application/vnd.npm.install-v1+json, application/json"}})
	if errors.Is(err, gitfs.ErrNotFound) {
		return nil, &verify.Problem{Kind: verify.Missing, Message: "the registry has no public package " + target.Package}
	}
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	var all metadata
	if err := json.NewDecoder(io.LimitReader(reply.Body, maxMetadata)).Decode(&all); err != nil || all.Versions == nil {
		return nil, fmt.Errorf("the registry gave no readable versions of %s", target.Package)
	}
	release, found := all.Versions[all.pick(cmp.Or(target.Version, "latest"))]
	if !found {
		return nil, &verify.Problem{Kind: verify.Missing, Message: fmt.Sprintf("%s has no version %s", target.Package, cmp.Or(target.Version, "latest"))}
	}
	release.name, release.namedBy = target.Package, namedBy
	return &release, nil
}

// pick follows npm: a tag; else the latest if it is in the range; else the highest that is.
func (m metadata) pick(wanted string) string {
	if tagged, isTag := m.Tags[wanted]; isTag {
		return tagged
	}
	within, err := semver.NewConstraint(wanted)
	if err != nil {
		return ""
	}
	var best *semver.Version
	for text := range m.Versions {
		version, err := semver.NewVersion(text)
		if err != nil || !within.Check(version) {
			continue
		}
		if text == m.Tags["latest"] {
			return text
		}
		if best == nil || version.GreaterThan(best) {
			best = version
		}
	}
	if best == nil {
		return ""
	}
	return best.Original()
}

// usersRegistry is where Codex, which runs npm, would get the package.
func usersRegistry() (string, error) {
	if registry := cmp.Or(os.Getenv("npm_config_registry"), os.Getenv("NPM_CONFIG_REGISTRY")); registry != "" {
		return registry, nil
	}
	return askNPM()
}

var askNPM = sync.OnceValues(func() (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, "npm", "config", "get", "registry")
	// The working folder may be an untrusted list with an .npmrc of its own.
	command.Dir = "/"
	output, err := command.Output()
	if err != nil {
		return "", errors.New("no npm registry is known: install npm, or set NPM_CONFIG_REGISTRY")
	}
	return strings.TrimSpace(string(output)), nil
})
