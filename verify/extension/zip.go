package extension

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// The host's limits on a zip.
const (
	MaxZipBytes      = 20 << 20
	MaxZipFiles      = 500
	MaxUnpackedBytes = 40 << 20
)

const extractFailed = "extract-failed"

// Root returns the folder of a zip or a clone that holds package.json: the top, or the one folder there.
// The host does not look past a folder's macOS litter, and [CheckZip] says so.
func Root(fsys fs.FS) (string, error) {
	top, err := fs.ReadDir(fsys, ".")
	top = slices.DeleteFunc(top, func(e fs.DirEntry) bool { return isLitter(e.Name()) })
	if err != nil || len(top) != 1 || !top[0].IsDir() {
		return ".", err
	}
	return top[0].Name(), nil
}

func isLitter(name string) bool { return name == "__MACOSX" || name == ".DS_Store" }

// CheckZip reports why an archive would be refused. Its findings name no file, or one inside it.
func CheckZip(archive io.ReaderAt, size int64) []rule.Finding {
	z := zipCheck{log: rule.NewLog(rule.OpenChamber), archive: archive, said: map[prose]bool{}}
	reader, err := zip.NewReader(archive, size)
	switch {
	case size > MaxZipBytes:
		z.refuse(rule.ExtensionZipUnsafe, "the zip is over %d MiB", MaxZipBytes>>20)
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		z.refuse(rule.ExtensionZipUnsafe, "the zip cannot be read: %v", err)
	default:
		z.checkFiles(reader.File)
		if _, err := tree.OpenZip(archive, size, tree.Widest); err != nil {
			z.refuse(rule.ExtensionZipUnsafe, "%s", err.Error())
		}
	}
	return z.log.Findings()
}

type zipCheck struct {
	log     rule.Log
	archive io.ReaderAt
	// said keeps what every file has in common from being said of each.
	said map[prose]bool
}

func (z zipCheck) refuse(r *rule.Rule, format string, args ...any) {
	z.log.Add(r, rule.Path("."), format, args...).Code = extractFailed
}

func (z zipCheck) checkFiles(files []*zip.File) {
	count, unpacked := 0, uint64(0)
	for _, file := range files {
		z.checkFile(file)
		if !strings.HasSuffix(file.Name, "/") {
			count, unpacked = count+1, unpacked+min(file.UncompressedSize64, MaxUnpackedBytes+1)
		}
	}
	if count > MaxZipFiles {
		z.refuse(rule.ExtensionZipUnsafe, "the zip holds %d files; the limit is %d", count, MaxZipFiles)
	}
	if unpacked > MaxUnpackedBytes {
		z.refuse(rule.ExtensionZipUnsafe, "the zip unpacks to over %d MiB", MaxUnpackedBytes>>20)
	}
	if !slices.ContainsFunc(z.log.Findings(), IsUnsafe) {
		z.checkContents(files)
	}
	z.checkLayout(files)
}

// IsUnsafe tells a zip that must not be unpacked from one that only the host's reader stumbles over.
func IsUnsafe(f rule.Finding) bool { return f.Rule == rule.ExtensionZipUnsafe.ID }

func (z zipCheck) checkFile(file *zip.File) {
	const encrypted, descriptor = 1 << 0, 1 << 3
	check := func(faulty bool, r *rule.Rule, problem prose) {
		if faulty && !z.said[problem] {
			z.said[problem] = true
			z.refuse(r, "%q in the zip %s", file.Name, problem)
		}
	}
	check(file.Mode().Type()&^fs.ModeDir != 0, rule.ExtensionZipUnsafe, "is a symlink or a special file")
	check(file.Flags&encrypted != 0, rule.ExtensionZipUnsafe, "is encrypted")
	check(file.Method != zip.Store && file.Method != zip.Deflate, rule.ExtensionZipUnsafe, "is neither stored nor deflated")
	check(file.Flags&descriptor != 0, rule.ExtensionZip, "has its sizes in a data descriptor")
	check(z.hasZip64Sizes(file), rule.ExtensionZip, "has zip64 sizes")
	check(strings.Contains(file.Name, `\`), rule.ExtensionZip, "has a backslash in its name")
	check(strings.HasPrefix(file.Name, "./") && !strings.HasSuffix(file.Name, "/"), rule.ExtensionZip, `starts with "./"`)
}

// hasZip64Sizes looks where the host does: in the local header, which the central directory need not match.
func (z zipCheck) hasZip64Sizes(file *zip.File) bool {
	const usualExtra, sizesAndLengths = 128, 12
	data, err := file.DataOffset()
	if err != nil {
		return false // reading the file reports it
	}
	header := make([]byte, min(data, int64(sizesAndLengths+len(file.Name)+usualExtra)))
	if _, err := z.archive.ReadAt(header, data-int64(len(header))); err != nil {
		return false
	}
	name := strings.LastIndex(string(header), file.Name)
	return name >= sizesAndLengths && strings.Contains(string(header[name-sizesAndLengths:name]), "\xff\xff\xff\xff")
}

func (z zipCheck) checkContents(files []*zip.File) {
	for _, file := range files {
		if err := drain(file); err != nil {
			z.refuse(rule.ExtensionZipUnsafe, "%q in the zip is damaged: %v", file.Name, err)
			return
		}
	}
}

func drain(file *zip.File) error {
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("its header: %w", err)
	}
	_, err = io.Copy(io.Discard, content) // the reader stops at the declared size
	return errors.Join(err, content.Close())
}

func (z zipCheck) checkLayout(files []*zip.File) {
	atTop := func(f *zip.File) bool { return strings.TrimPrefix(f.Name, "./") == manifest.File }
	if slices.ContainsFunc(files, atTop) {
		return
	}
	for _, file := range files {
		if top, _, _ := strings.Cut(file.Name, "/"); isLitter(top) {
			z.log.Add(rule.ExtensionZip, rule.Path("."), "%q beside the extension's folder hides package.json from the host", top).Code = invalidManifest
			return
		}
	}
}
