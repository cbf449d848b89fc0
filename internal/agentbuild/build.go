package agentbuild

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

// build is a version in the making.
type build struct {
	Agent
	folder string
	// generated are the files written for the plugins of the last attempt.
	generated []string
	// withheld are those of them that are tried without settings.
	withheld []string
}

// Build makes a version that holds the plugins, and checks that it starts.
// If one plugin's own build fails, the error is a [*PluginError].
func (a Agent) Build(ctx context.Context, plugins []Plugin) (*Version, error) {
	return a.make(ctx, func(b *build) ([]Plugin, error) {
		for _, p := range plugins {
			if err := b.compile(ctx, p); err != nil {
				return nil, err
			}
		}
		return plugins, b.attempt(ctx, plugins)
	})
}

// BuildWithout is [Agent.Build], leaving out each plugin that keeps the version from
// building or starting. It fails only if the project does so by itself.
func (a Agent) BuildWithout(ctx context.Context, plugins []Plugin) (version *Version, leftOut []*PluginError, err error) {
	version, err = a.make(ctx, func(b *build) (good []Plugin, err error) {
		for _, p := range plugins {
			err := b.compile(ctx, p)
			if failure, ok := errors.AsType[*PluginError](err); ok {
				leftOut = append(leftOut, failure)
			} else if err != nil {
				return nil, err
			} else if p.fingerprint() != "" {
				good = append(good, p)
			}
		}
		if err := b.attempt(ctx, good); err == nil || len(good) == 0 {
			return good, err
		}
		good, culprits, err := b.sift(ctx, good)
		leftOut = append(leftOut, culprits...)
		return good, err
	})
	return version, leftOut, err
}

// sift adds the plugins one at a time, since a failed build of all does not say whose fault it was.
func (b *build) sift(ctx context.Context, plugins []Plugin) (good []Plugin, culprits []*PluginError, err error) {
	if err := b.attempt(ctx, nil); err != nil {
		return nil, nil, fmt.Errorf("the agent does not build even without plugins: %w", err)
	}
	for _, p := range plugins {
		if err = b.attempt(ctx, append(slices.Clone(good), p)); err == nil {
			good = append(good, p)
		} else {
			culprits = append(culprits, &PluginError{p.Name, err})
		}
	}
	if err != nil {
		err = b.attempt(ctx, good)
	}
	return good, culprits, err
}

func (a Agent) make(ctx context.Context, fill func(*build) ([]Plugin, error)) (version *Version, err error) {
	b, err := a.begin()
	if err != nil {
		return nil, err
	}
	var held []Plugin
	if err = b.copyProject(); err == nil {
		held, err = fill(b)
	}
	if err = cmp.Or(ctx.Err(), err); err == nil {
		version, err = b.finish(held)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(b.folder))
	}
	return version, nil
}

func (a Agent) begin() (b *build, err error) {
	if a.Project, err = filepath.Abs(a.Project); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(a.Project, eveProgram)); err != nil {
		return nil, fmt.Errorf("%s is not an eve project with its dependencies installed: it has no %s", a.Project, eveProgram)
	}
	// A first plugin may be refused for want of settings, and the owner then needs their folder.
	if err := errors.Join(os.MkdirAll(a.versions(), 0o700), os.MkdirAll(a.Dir.Plugins(), 0o700)); err != nil {
		return nil, err
	}
	if err := a.prune(); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(a.versions(), time.Now().UTC().Format("20060102-150405-"))
	return &build{Agent: a, folder: folder}, err
}

// attempt builds the agent with these plugins mounted, and starts it once.
func (b *build) attempt(ctx context.Context, plugins []Plugin) error {
	if err := errors.Join(b.unlinkSecrets(), b.generate(plugins)); err != nil {
		return err
	}
	b.Log("building the agent")
	if err := b.eve(ctx, b.folder, "build"); err != nil {
		return err
	}
	// An agent may need its keys to start, but not to build.
	if err := b.linkSecrets(); err != nil {
		return err
	}
	b.Log("checking that it starts")
	return b.probe(ctx)
}

func (b *build) finish(held []Plugin) (*Version, error) {
	if err := b.shareSessions(); err != nil {
		return nil, err
	}
	version := &Version{Format: recordFormat, Plugins: fingerprints(held), Folder: b.folder}
	text, err := json.Marshal(version)
	if err != nil {
		return nil, err
	}
	return version, durable.WriteFile(filepath.Join(b.folder, recordFile), text, 0o600)
}
