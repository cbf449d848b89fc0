package npm

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
)

// Codex's limits on a package.
const (
	maxPacked   = 50 << 20
	maxUnpacked = 250 << 20
)

// Open downloads the release. Only JSON and Markdown files have their content: no rule reads the others.
func (r *Release) Open(ctx context.Context, web *gitfs.Client) (fs.FS, error) {
	reply, err := web.Get(ctx, gitfs.Remote{URL: r.Dist.Tarball, NamedBy: r.namedBy}, nil)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	packed, sum := &io.LimitedReader{R: reply.Body, N: maxPacked + 1}, sha512.New()
	files, err := unpack(io.TeeReader(packed, sum))
	if packed.N == 0 {
		return nil, tooLarge(maxPacked, "packed")
	}
	if err != nil {
		return nil, err
	}
	if want := r.Dist.Integrity; strings.Contains(want, "sha512-") && !slices.Contains(strings.Fields(want), "sha512-"+base64.StdEncoding.EncodeToString(sum.Sum(nil))) {
		return nil, errors.New("the tarball does not match the registry's checksum")
	}
	if manifest, err := verify.ReadJSON(files, "package.json", part.MaxFileBytes); err != nil || manifest.Root.Get("name").Text() != r.name {
		return nil, &verify.Problem{Kind: verify.Missing, Message: "the tarball has no package.json that names " + r.name}
	}
	return files, nil
}

// unpack repacks into a zip, which is a tree that checks its names and finds them quickly.
func unpack(packed io.Reader) (fs.FS, error) {
	inflated, err := gzip.NewReader(packed)
	if err != nil {
		return nil, fmt.Errorf("the tarball cannot be read: %w", err)
	}
	unpacked := &io.LimitedReader{R: inflated, N: maxUnpacked + 1}
	var kept bytes.Buffer
	err = repack(&kept, tar.NewReader(unpacked))
	if err == nil {
		_, err = io.Copy(io.Discard, unpacked) // the checksum covers the padding too
	}
	switch {
	case unpacked.N == 0:
		return nil, tooLarge(maxUnpacked, "unpacked")
	case err != nil:
		return nil, fmt.Errorf("the tarball cannot be read: %w", err)
	}
	files, err := tree.OpenZip(bytes.NewReader(kept.Bytes()), int64(kept.Len()), tree.Widest)
	if err != nil {
		return nil, &verify.Problem{Kind: verify.Missing, Message: err.Error()}
	}
	return files, nil
}

func repack(kept *bytes.Buffer, from *tar.Reader) error {
	to := zip.NewWriter(kept)
	for kept.Len() <= part.MaxReadBytes {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			return to.Close()
		}
		if err != nil {
			return err
		}
		// Everything sits in one top folder, usually package/.
		_, name, _ := strings.Cut(strings.TrimPrefix(header.Name, "./"), "/")
		if header.Typeflag != tar.TypeReg || name == "" {
			continue
		}
		record := &zip.FileHeader{Name: name}
		record.SetMode(header.FileInfo().Mode())
		file, err := to.CreateHeader(record)
		if extension := path.Ext(name); err == nil && (extension == ".json" || extension == ".md") {
			_, err = io.Copy(file, io.LimitReader(from, part.MaxFileBytes+1))
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("its JSON and Markdown files pass %d MiB", part.MaxReadBytes>>20)
}

func tooLarge(limit int, state string) error {
	return &verify.Problem{Kind: verify.Missing, Message: fmt.Sprintf("the package is over %d MiB %s, which Codex refuses", limit>>20, state)}
}
