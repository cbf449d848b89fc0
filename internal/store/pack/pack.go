// Package pack writes an OpenChamber extension as a zip that the host's reader accepts.
//
// The bytes depend only on the shipped files' names and contents.
package pack

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/extension"
)

// Packed is a zip that was written.
type Packed struct {
	Path  string   `json:"path"`
	Bytes int      `json:"bytes"`
	Files []string `json:"files"`
	// Findings are the verifier's on the shipped files.
	Findings []verify.Finding `json:"findings,omitempty"`
}

// ErrFaulty refuses an extension that does not verify. The findings that come with it say why.
var ErrFaulty = errors.New("the extension does not verify; nothing was written")

// Write packs the extension in folder. With no output, the zip is ID-VERSION.zip in the working folder.
func Write(folder, output string) (Packed, error) {
	if output != "" && !strings.EqualFold(filepath.Ext(output), ".zip") {
		return Packed{}, errors.New("the host takes a zip only by a name that ends in .zip")
	}
	files, err := tree.OpenFolder(folder)
	if err != nil {
		return Packed{}, err
	}
	defer files.Close()
	shipped, err := gather(files)
	if err != nil {
		return Packed{}, err
	}
	archive, result, err := build(shipped)
	if err != nil {
		return Packed{}, err
	}
	packed := Packed{Bytes: len(archive), Files: slices.Sorted(maps.Keys(shipped)), Findings: result.Findings}
	if result.Clients[verify.OpenChamber] != verify.Yes || slices.ContainsFunc(result.Findings, func(f verify.Finding) bool { return f.Severity == verify.Error }) {
		return packed, ErrFaulty
	}
	packed.Path = cmp.Or(output, fmt.Sprintf("%s-%s.zip", result.ID, result.Version))
	return packed, durable.WriteFile(packed.Path, archive, 0o644)
}

// build verifies what is in the zip, which is what users will get, and not the folder.
func build(shipped fstest.MapFS) ([]byte, verify.Result, error) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(shipped)) {
		if err := add(writer, name, shipped[name].Data); err != nil {
			return nil, verify.Result{}, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, verify.Result{}, err
	}
	result, err := verify.CheckExtension(shipped)
	return archive.Bytes(), result.With(extension.CheckZip(bytes.NewReader(archive.Bytes()), int64(archive.Len()))...), err
}

// add compresses first: writer.Create would put the sizes in a data descriptor, which the host refuses.
func add(writer *zip.Writer, name string, data []byte) error {
	const utf8Names, firstOf1980, deflateVersion = 1 << 11, 1<<5 | 1, 20
	var packed bytes.Buffer
	compressor, err := flate.NewWriter(&packed, flate.DefaultCompression)
	if err != nil {
		return err
	}
	_, err = compressor.Write(data)
	if err := errors.Join(err, compressor.Close()); err != nil {
		return err
	}
	header := &zip.FileHeader{
		Name: name, Method: zip.Deflate, Flags: utf8Names, CreatorVersion: deflateVersion, ReaderVersion: deflateVersion,
		ModifiedDate: firstOf1980, //nolint:staticcheck // CreateRaw does not read Modified
		CRC32:        crc32.ChecksumIEEE(data), CompressedSize64: uint64(packed.Len()), UncompressedSize64: uint64(len(data)),
	}
	header.SetMode(0o644)
	file, err := writer.CreateRaw(header)
	if err != nil {
		return err
	}
	_, err = packed.WriteTo(file)
	return err
}
