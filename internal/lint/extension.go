package lint

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/lint/target"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/extension"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/part"
)

// checkDemandedExtension takes the targets that are an extension before they are anything else.
func (l *Linter) checkDemandedExtension(ctx context.Context, t *target.Target) (*checked, error) {
	switch {
	case t.Unsafe:
		refused := verify.JudgeAlone(&verify.Plugin{Extension: &extension.Extension{Findings: zipFindings(t)}})
		return &checked{Target: t, entries: []cache.Entry{{Result: refused}}}, nil
	case slices.Equal(l.Clients, []verify.Client{verify.OpenChamber}) && declaresExtension(t):
		return l.checkPackage(ctx, t)
	}
	return nil, errNothing
}

func declaresExtension(t *target.Target) bool {
	file, err := verify.ReadJSON(t.FS, manifest.File, part.MaxFileBytes)
	return err == nil && manifest.Declares(file)
}

func zipFindings(t *target.Target) []verify.Finding {
	if t.Zip == nil {
		return nil
	}
	findings := extension.CheckZip(t.Zip, t.Zip.Size())
	for i := range findings {
		findings[i].File = filepath.Base(t.Source.Folder)
	}
	return findings
}

// forHost applies the extensions' engines. It accepts nil.
func (l *Linter) forHost(c *checked) *checked {
	if c != nil {
		for i, entry := range c.entries {
			c.entries[i].Result = entry.AtHost(l.HostVersion)
		}
	}
	return c
}

// warnOfIdleClients keeps a demand that met nothing of its kind from looking like a pass.
func (l *Linter) warnOfIdleClients(c *checked) {
	for _, client := range l.Clients {
		if len(c.entries) > 0 && !slices.ContainsFunc(c.entries, func(e cache.Entry) bool { return e.Clients[client] != "" }) {
			l.warn("nothing here is of the kind that " + client.Title() + " installs")
		}
	}
}
