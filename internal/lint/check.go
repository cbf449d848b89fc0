package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/lint/target"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/repository"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// checked is what one state of a target holds.
type checked struct {
	*target.Target
	// list is nil for a lone package, which is the only entry.
	list    *verify.List
	entries []cache.Entry
	// findings are those that only the linter raises.
	findings []verify.Finding
}

// errNothing is how a kind says that the target is not of it.
var errNothing = errors.New("nothing to lint")

// check tries each kind of thing that a target can be.
func (l *Linter) check(ctx context.Context, t *target.Target) (*checked, error) {
	for _, kind := range []func(context.Context, *target.Target) (*checked, error){l.checkDemandedExtension, l.checkList, l.checkPackage} {
		if c, err := kind(ctx, t); !errors.Is(err, errNothing) {
			return l.forHost(c), err
		}
	}
	return nil, fmt.Errorf("%w in %s: %s", errNothing, cmp.Or(t.Source.Folder, t.Source.String()), whyNothing(t))
}

func whyNothing(t *target.Target) string {
	for _, name := range []string{"marketplace.json", ".codex-plugin/marketplace.json", ".agents/marketplace.json"} {
		if target.Holds(t.FS, []string{name}) {
			return "clients do not read " + name + "; move it to " + verify.ListFile
		}
	}
	return "it has no " + verify.ListFile + " and no plugin.json or extension's package.json, or git ignores them; `marketplace-index init` starts any of them"
}

func (l *Linter) checkList(ctx context.Context, t *target.Target) (*checked, error) {
	// The crawler would take a lone extension for a list of one.
	if !target.Holds(t.FS, verify.ListFiles) {
		return nil, errNothing
	}
	// A clone may use the names that are reserved for its origin.
	src := t.Source
	src.URL = t.Origin
	list, snapshot, err := indexer.Check(ctx, l.git, src, &indexer.Files{FS: t.FS})
	if errors.Is(err, verify.ErrNoList) {
		return nil, errNothing
	}
	if err != nil {
		return nil, err
	}
	findings, err := repository.Check(t.FS, list)
	return &checked{Target: t, list: list, entries: snapshot.Entries, findings: findings}, err
}

func (l *Linter) checkPackage(_ context.Context, t *target.Target) (*checked, error) {
	demanded := slices.Contains(l.Clients, verify.OpenChamber) || t.HidesPackage()
	if !target.Holds(t.FS, target.Manifests) && !demanded && !declaresExtension(t) {
		return nil, errNothing
	}
	plugins, err := verify.Inspect(t.FS, []verify.Request{{Dir: ".", AsExtension: demanded}})
	if err != nil {
		return nil, err
	}
	entry := cache.Entry{Result: verify.JudgeAlone(plugins[0]), Dir: "."}
	if entry.Extension != nil {
		entry.Result = entry.With(zipFindings(t)...)
	}
	findings, err := repository.Check(t.FS, nil)
	for i := range findings {
		findings[i].Entry = entry.Name
	}
	return &checked{Target: t, entries: []cache.Entry{entry}, findings: findings}, err
}

func (c *checked) names() []string {
	names := make([]string, len(c.entries))
	for i, entry := range c.entries {
		names[i] = entry.Name
	}
	return names
}

// untracked reports the list and the plugins' files that git does not have. A folder stands for all that is in it.
func untracked(t *target.Target, c *checked) (findings []verify.Finding) {
	if t.View == nil {
		return nil
	}
	owners := map[string]string{}
	for _, entry := range c.entries {
		if entry.Target.Kind == verify.TargetLocal && entry.Dir != "" {
			owners[entry.Dir] = cmp.Or(owners[entry.Dir], entry.Name)
		}
	}
	covered := map[string]bool{}
	for _, name := range t.View.Untracked() {
		owner, owned := ownerOf(owners, name)
		if covered[name] = owned || c.list != nil && name == c.list.File; covered[name] && !covered[path.Dir(name)] {
			f := rule.UntrackedFile.Finding(fmt.Sprintf("git does not track %q, so users will not receive it", name))
			f.File, f.Entry = name, owner
			findings = append(findings, f)
		}
	}
	return findings
}

func ownerOf(owners map[string]string, name string) (string, bool) {
	for ; ; name = path.Dir(name) {
		if owner, found := owners[name]; found || name == "." {
			return owner, found
		}
	}
}
