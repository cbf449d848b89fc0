package chamber

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
)

// Outcome is what a change did.
type Outcome struct {
	// Path is the folder that the host now loads.
	Path string
	// Gone are the extensions that left the catalog, or were replaced.
	Gone []Installed
	// Renewed tells that the id stayed with its source, and kept its grants and tokens.
	Renewed bool
	// SetAside tells that something was moved to [Dir.Backups].
	SetAside bool
}

// change is one batch, with the state that it will commit.
type change struct {
	Dir
	*durable.Batch
	*state
	Outcome
}

// change runs stage, which may take a while, and only then reads the state for plan.
func (d Dir) change(ctx context.Context, stage, plan func(*change) error) (Outcome, error) {
	c := &change{Dir: d}
	err := d.locked(ctx, func() (err error) {
		if c.Batch, err = durable.Begin(d.work()); err != nil {
			return err
		}
		if err := errors.Join(c.run(stage, plan), c.Close()); err != nil {
			return err
		}
		return d.finish()
	})
	return c.Outcome, err
}

func (c *change) run(stage, plan func(*change) error) (err error) {
	if err := stage(c); err != nil {
		return err
	}
	if c.state, err = c.readState(); err != nil {
		return err
	}
	if err := plan(c); err != nil {
		return err
	}
	text, err := c.encode()
	if err != nil {
		return err
	}
	mode := modeOf(c.stateFile())
	if c.text != nil && !slices.Equal(c.text, text) {
		if err := overwrite(c.Batch, c.previousState(), c.text, mode); err != nil {
			return err
		}
	}
	if err := c.put(c.stateFile(), text, mode); err != nil {
		return err
	}
	return c.Commit()
}

func (c *change) put(path string, data []byte, mode fs.FileMode) error {
	staged, err := c.StageFile(data, mode)
	if err != nil {
		return err
	}
	return c.Move(staged, path)
}

// Package is an extension that the verifier has passed.
type Package struct {
	ID     string
	Origin Origin
	// Files are copied, unless the origin is a folder.
	Files fs.FS
	// Update requires that the id is installed from the same source.
	Update bool
}

// Install puts a package in the host's catalog, in place of any with its id. It never writes a grant.
func (d Dir) Install(ctx context.Context, p Package) (Outcome, error) {
	var staged *stagedCopy
	stage := func(c *change) (err error) {
		if c.Path = p.Origin.Location; p.Origin.Kind != Folder {
			staged, err = c.stageCopy(p)
		}
		return err
	}
	return d.change(ctx, stage, func(c *change) error {
		if err := c.makeRoom(p); err != nil {
			return err
		}
		if staged == nil {
			return nil
		}
		return c.placeCopy(p, staged)
	})
}

// makeRoom gives the package its id and its place in the catalog.
func (c *change) makeRoom(p Package) error {
	all := c.installed(c.state)
	holders := slices.DeleteFunc(slices.Clone(all), func(x Installed) bool { return x.ID != p.ID && resolved(x.Path) != c.Path })
	if p.Update {
		holders = holders[:min(len(holders), 1)] // a namesake that the host hides stays hidden
	}
	c.Renewed = len(holders) > 0 && !slices.ContainsFunc(holders, func(x Installed) bool { return !p.Origin.Same(x.Origin) })
	if p.Update && !c.Renewed {
		return errors.New("it was removed or replaced just now")
	}
	place := len(c.paths)
	if len(holders) > 0 {
		place = slices.Index(c.paths, holders[0].Path)
	}
	identity := lookUp[gitOrigin](c.state, originsKey, c.Path).Identity
	for _, x := range holders {
		if err := errors.Join(c.checkDisplaced(x, p), c.unregister(x)); err != nil {
			return err
		}
	}
	c.paths = slices.Insert(c.paths, place, c.Path)
	if c.Renewed {
		return c.recordOrigin(p.Origin, identity)
	}
	return errors.Join(c.forget(p.ID), c.recordOrigin(p.Origin, ""))
}

// checkDisplaced keeps a package from costing anyone a folder that is not its own copy.
func (c *change) checkDisplaced(x Installed, p Package) error {
	inside := strings.HasPrefix(c.Path+"/", resolved(x.Path)+"/")
	switch {
	case p.Origin.Kind == Folder && x.Origin.Kind != Folder && inside:
		return fmt.Errorf("the folder is, or is inside, the installed copy of %s; move it elsewhere first", x.ID)
	case p.Origin.Kind != Folder && x.ID != p.ID:
		return fmt.Errorf("its place is taken by another extension; first run: iva extension remove %s", x.Path)
	}
	return nil
}

func (c *change) recordOrigin(o Origin, identity string) error {
	if o.Kind == Folder {
		return nil
	}
	err := c.set(sourcesKey, c.Path, o.Kind)
	if o.hostCanFollow() {
		err = errors.Join(err, c.set(originsKey, c.Path, gitOrigin{source.Redact(o.Location), o.Ref, identity}))
	}
	return err
}

// Remove takes the extension with this id or path out of the catalog.
func (d Dir) Remove(ctx context.Context, name string) (Outcome, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return Outcome{}, err
	}
	errAbsent := fmt.Errorf("%q is not installed; see `iva extension list`", name)
	if !exists(string(d)) {
		return Outcome{}, errAbsent
	}
	return d.change(ctx, func(*change) error { return nil }, func(c *change) error {
		all := c.installed(c.state)
		for _, x := range all {
			if x.ID == name && name != "" || strings.Contains(name, "/") && resolved(x.Path) == resolved(absolute) {
				if err := c.unregister(x); err != nil {
					return err
				}
			}
		}
		if len(c.Gone) == 0 {
			return errAbsent
		}
		// The grants are those of the folder that the host loads, not of one that it hides.
		gone := c.Gone[0]
		if loaded := all[slices.IndexFunc(all, func(x Installed) bool { return x.ID == gone.ID })]; gone.ID == "" || loaded.Path != gone.Path {
			return nil
		}
		return c.forget(gone.ID)
	})
}

// unregister deletes a copy, unless it was edited, and never the user's folder.
func (c *change) unregister(x Installed) error {
	if !slices.Contains(c.paths, x.Path) {
		return nil // it was listed twice
	}
	c.Gone = append(c.Gone, x)
	c.paths = slices.DeleteFunc(c.paths, func(path string) bool { return path == x.Path })
	c.drop(keysByPath, x.Path)
	if x.Origin.Kind == Folder {
		return nil
	}
	if err := c.Discard(c.receipt(filepath.Base(x.Path))); err != nil {
		return err
	}
	if now, _ := tree.Hash(os.DirFS(x.Path), "."); x.tree != "" && now != x.tree {
		return c.setAside(x.Path)
	}
	return c.Discard(x.Path)
}

func (c *change) setAside(path string) error {
	c.SetAside = c.SetAside || exists(path)
	return c.Move(path, durable.BackupPath(c.Backups(), filepath.Base(path)))
}

// forget leaves nothing that another extension could inherit under the id.
func (c *change) forget(id string) error {
	if _, err := c.authWithout(id); err != nil {
		return err
	}
	c.drop(keysByID, id)
	c.SetAside = c.SetAside || slices.ContainsFunc(c.dataOf(id), exists)
	return c.put(c.note(), []byte(id), 0o600)
}

func (d Dir) dataOf(id string) []string {
	return []string{d.join("guest-storage", id+".json"), d.join("guest-data", id)}
}

// finish does what must follow the commit of a change that forgot an id. It may be killed and run again.
func (d Dir) finish() error {
	note, err := os.ReadFile(d.note())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	id := string(note)
	if err != nil || !manifest.IsID(id) {
		return errors.Join(err, fmt.Errorf("%s does not hold an extension's id; remove it", d.note()))
	}
	if err := errors.Join(d.clearTokens(id), d.setDataAside(id)); err != nil {
		return err
	}
	folder := filepath.Join(d.copies(), id)
	if held := filepath.Join(folder, heldManifest); exists(held) {
		if err := os.Rename(held, filepath.Join(folder, manifest.File)); err != nil {
			return err
		}
	}
	return os.Remove(d.note())
}

func (d Dir) clearTokens(id string) error {
	text, err := d.authWithout(id)
	if text == nil {
		return err
	}
	batch, err := durable.Begin(d.work())
	if err != nil {
		return err
	}
	return errors.Join(overwrite(batch, d.authFile(), text, 0o600), batch.Close())
}

// overwrite replaces a file at once. Staging it in a batch leaves no stray copy after a kill.
func overwrite(batch *durable.Batch, path string, data []byte, mode fs.FileMode) error {
	staged, err := batch.StageFile(data, mode)
	if err != nil {
		return err
	}
	return os.Rename(staged, path)
}

func (d Dir) setDataAside(id string) error {
	for _, path := range d.dataOf(id) {
		if !exists(path) {
			continue
		}
		backup := durable.BackupPath(d.Backups(), filepath.Base(filepath.Dir(path))+"-"+filepath.Base(path))
		if err := errors.Join(os.MkdirAll(d.Backups(), 0o700), os.Rename(path, backup)); err != nil {
			return err
		}
	}
	return nil
}
