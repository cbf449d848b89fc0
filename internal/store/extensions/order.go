package extensions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/store/chamber"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
)

// order says which files to get.
type order struct {
	chamber.Origin
	// id, if set, is what the manifest must say; commit is set where a list has settled it.
	id, commit string
}

// namedBy is the list whose guards apply, as [gitfs.Remote] takes it.
func (o order) namedBy() string {
	list, err := source.Parse(o.List)
	if err != nil {
		return o.List
	}
	return cmp.Or(list.Folder, list.URL)
}

func (in *Installer) orderFor(ctx context.Context, text string) (order, error) {
	if isName(text) {
		o, err := in.orderByName(ctx, text)
		if _, statErr := os.Stat(text); err != nil && statErr == nil {
			err = fmt.Errorf("%w\nfor the folder of that name, write ./%s", err, text)
		}
		return o, err
	}
	origin, err := parseOrigin(text)
	return order{Origin: origin}, err
}

// isName tells ID and ID@LIST from user@host:path.
func isName(text string) bool {
	id, list, _ := strings.Cut(text, "@")
	host, rest, hasColon := strings.Cut(list, ":")
	return manifest.IsID(id) && (!hasColon || strings.ContainsAny(host, "@/") || strings.HasPrefix(rest, "//"))
}

func parseOrigin(text string) (chamber.Origin, error) {
	if _, err := os.Stat(text); err == nil || isZip(text) && !strings.Contains(text, ":") && !strings.HasPrefix(text, "~") {
		return onDisk(text)
	}
	if address, err := url.Parse(text); err == nil && address.Host != "" && isZip(address.Path) {
		return chamber.Origin{Kind: chamber.Zip, Location: text}, requireTLS(address)
	}
	repository, ref, pinned := strings.Cut(text, "#")
	src, err := source.Parse(repository)
	switch {
	case err != nil:
		return chamber.Origin{}, unchecked.Errorf("%w", err)
	case pinned && (!source.ValidRef(ref) || src.Ref != ""):
		return chamber.Origin{}, unchecked.Errorf("what follows # must be one branch, tag or commit")
	case pinned:
		src = src.At(src.Dir, ref)
	}
	return originOf(src)
}

func isZip(name string) bool { return strings.EqualFold(path.Ext(name), ".zip") }

// requireTLS keeps code from being swapped on its way here.
func requireTLS(address *url.URL) error {
	ip, _ := netip.ParseAddr(address.Hostname()) // a name is no loopback address
	if address.Scheme != source.HTTPS && !ip.IsLoopback() && address.Hostname() != "localhost" {
		return errors.New("a zip is downloaded only over https")
	}
	return nil
}

func originOf(src source.Source) (chamber.Origin, error) {
	if src.Folder != "" {
		return onDisk(src.Folder)
	}
	return chamber.Origin{Kind: chamber.Git, Location: src.URL, Dir: src.Dir, Ref: src.Ref}, nil
}

func onDisk(name string) (chamber.Origin, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return chamber.Origin{}, err
	}
	info, err := os.Stat(name)
	if err != nil {
		return chamber.Origin{}, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	origin := chamber.Origin{Kind: chamber.Folder}
	switch {
	case info.IsDir():
	case filepath.Base(name) == manifest.File:
		name = filepath.Dir(name)
	case info.Mode().IsRegular():
		origin.Kind = chamber.Zip
	default:
		return origin, fmt.Errorf("%s is not a folder or a zip", name)
	}
	origin.Location, err = filepath.EvalSymlinks(name)
	return origin, err
}

// orderByName takes the source and the commit from the list's own repository, never from an index.
func (in *Installer) orderByName(ctx context.Context, text string) (order, error) {
	lists, err := in.Catalog()
	if err != nil {
		return order{}, err
	}
	among, err := lists.ListsFor(ctx, text)
	if err != nil {
		return order{}, err
	}
	d, err := lists.Declaration(ctx, among, text, "iva extension add")
	if err != nil {
		return order{}, err
	}
	if condition := d.List.Condition(); condition != "" {
		in.Warn(d.List.Label() + ": " + condition)
	}
	return orderOf(d)
}

func orderOf(d *catalog.Declared) (order, error) {
	client := verify.OpenChamber
	if d.Extension == nil {
		client = verify.Iva // its source could not be read, so its kind is not known
	}
	if err := refusal(d.Result, client); err != nil {
		return order{}, fmt.Errorf("%s does not install: %w", d.Name, err)
	}
	src, err := d.List.SourceOf(d.Target, d.Dir, d.Commit)
	if err != nil {
		return order{}, err
	}
	if d.Target.Kind == verify.TargetLocal && src.Folder == "" {
		src.Ref = d.List.Origin.Ref
	}
	origin, err := originOf(src)
	origin.List = d.List.Origin.String()
	return order{Origin: origin, id: d.Name, commit: d.Commit}, err
}
