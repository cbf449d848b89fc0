package extensions

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/store"
	"github.com/marketplace-index/marketplace-index/internal/store/chamber"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/extension"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// parcel is an extension's files, and what the verifier says of them.
type parcel struct {
	order
	verify.Result
	files  fs.FS
	closer io.Closer
}

// close needs no check: the files were only read.
func (p *parcel) close() {
	if p.closer != nil {
		_ = p.closer.Close()
	}
}

func (in *Installer) obtain(ctx context.Context, o order) (*parcel, error) {
	switch o.Kind {
	case chamber.Zip:
		return in.fromZip(ctx, o)
	case chamber.Git:
		p, err := in.fromGit(ctx, o)
		if err != nil {
			return nil, store.Classify(err)
		}
		return p, nil
	default:
		return fromFolder(o)
	}
}

// judged closes the parcel if it cannot be judged.
func (p *parcel) judged() (_ *parcel, err error) {
	if p.Result, err = verify.CheckExtension(p.files); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func fromFolder(o order) (*parcel, error) {
	folder, err := tree.OpenFolder(o.Location)
	if err != nil {
		return nil, err
	}
	return (&parcel{order: o, files: folder, closer: folder}).judged()
}

func (in *Installer) fromGit(ctx context.Context, o order) (*parcel, error) {
	remote := gitfs.Remote{URL: o.Location, NamedBy: o.namedBy()}
	revision, err := in.Git.Resolve(ctx, remote, cmp.Or(o.commit, o.Ref))
	if err != nil {
		return nil, err
	}
	root, err := in.Git.Open(ctx, remote, revision.Commit)
	if err != nil {
		return nil, err
	}
	p := &parcel{order: o, closer: root}
	if p.Dir == "" {
		if p.Dir, err = extension.Root(root); p.Dir == "." {
			p.Dir = ""
		}
	}
	if err == nil {
		p.files, err = root.Sub(path.Clean(p.Dir))
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return p.judged()
}

func (in *Installer) fromZip(ctx context.Context, o order) (*parcel, error) {
	data, err := in.readZip(ctx, o.Location)
	if err != nil {
		return nil, err
	}
	archive := bytes.NewReader(data)
	// What only the host's own reader stumbles over is no obstacle here.
	findings := extension.CheckZip(archive, archive.Size())
	if i := slices.IndexFunc(findings, extension.IsUnsafe); i >= 0 {
		return nil, fmt.Errorf("%s [%s]", findings[i].Message, findings[i].Rule)
	}
	files, err := tree.OpenZip(archive, archive.Size(), chamber.Limits)
	if err != nil {
		return nil, err
	}
	dir, err := extension.Root(files)
	if err != nil {
		return nil, err
	}
	inside, err := fs.Sub(files, dir)
	if err != nil {
		return nil, err
	}
	return (&parcel{order: o, files: inside}).judged()
}

// readZip stops one byte past the limit, which the check then reports.
func (in *Installer) readZip(ctx context.Context, location string) ([]byte, error) {
	if strings.HasPrefix(location, "/") {
		file, err := os.Open(location)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, extension.MaxZipBytes+1))
	}
	reply, err := in.Git.Client().Get(ctx, gitfs.Remote{URL: location}, nil)
	if err != nil {
		return nil, store.Classify(err)
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(io.LimitReader(reply.Body, extension.MaxZipBytes+1))
	if err != nil {
		return nil, store.Classify(err)
	}
	return data, nil
}

// refusal gives all of the verifier's reasons against a package, if it has any.
func refusal(result verify.Result, client verify.Client) error {
	var reasons []string
	for _, f := range result.Findings {
		if effect := f.Effects[client]; effect.Blocks() || effect == verify.Unchecked {
			reasons = append(reasons, describe(f))
		}
	}
	switch result.Clients[client] {
	case verify.No:
		return errors.New(strings.Join(reasons, "\n"))
	case verify.Unknown:
		return unchecked.Errorf("%s", strings.Join(reasons, "\n"))
	default:
		return nil
	}
}

func describe(f verify.Finding) string {
	return fmt.Sprintf("%s: %s [%s]", f.Position(), f.Message, cmp.Or(f.Code, f.Rule))
}

// admit refuses a parcel or readies it: it warns of what will not work, and fetches the rest of its files.
func (in *Installer) admit(p *parcel) error {
	if err := refusal(p.AtHost(in.HostVersion), verify.OpenChamber); err != nil {
		return err
	}
	if p.id != "" && p.id != p.ID {
		return fmt.Errorf("its manifest has the id %q [%s]", p.ID, rule.NameMismatch.ID)
	}
	for _, f := range p.Findings {
		// A folder that is used in place ships nothing.
		if f.Rule != rule.ExtensionNodeModules.ID || p.Origin.Kind != chamber.Folder {
			in.Warn(describe(f))
		}
	}
	return fill(p.files)
}

func fill(files fs.FS) error {
	lazy, ok := files.(tree.Lazy)
	if !ok {
		return nil
	}
	switch heavy, err := lazy.Fill([]string{"."}, chamber.Limits.Bytes); {
	case err != nil:
		return store.Classify(err)
	case len(heavy) > 0:
		return fmt.Errorf("%w: more than %d MiB", tree.ErrLimit, chamber.Limits.Bytes>>20)
	}
	return nil
}
