package extension_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify/extension"
)

type member struct {
	name, data string
	alter      func(*zip.FileHeader)
}

func zipOf(t testing.TB, members ...member) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, m := range members {
		size := uint64(len(m.data))
		header := &zip.FileHeader{Name: m.name, CRC32: crc32.ChecksumIEEE([]byte(m.data)), CompressedSize64: size, UncompressedSize64: size}
		if m.alter != nil {
			m.alter(header)
		}
		file, err := writer.CreateRaw(header)
		testenv.Must(t, err)
		_, err = file.Write([]byte(m.data))
		testenv.Must(t, err)
	}
	testenv.Must(t, writer.Close())
	return archive.Bytes()
}

func numbered(count int) (members []member) {
	for i := range count {
		members = append(members, member{name: fmt.Sprint("f/", i)})
	}
	return append(members, member{name: "f/"})
}

func TestZipRules(t *testing.T) {
	const safe, unsafe = "extension-zip", "extension-zip-unsafe"
	altered := func(alter func(*zip.FileHeader)) []byte { return zipOf(t, member{"a", "text", alter}) }
	named := func(a, b string) []byte { return zipOf(t, member{name: a}, member{name: b}) }
	zip64 := altered(nil)
	copy(zip64[18:], "\xff\xff\xff\xff\xff\xff\xff\xff")
	for says, c := range map[string]struct {
		rule    string
		archive []byte
	}{
		"":                 {"", zipOf(t, numbered(extension.MaxZipFiles)...)},
		"501 files":        {unsafe, zipOf(t, numbered(extension.MaxZipFiles+1)...)},
		`path "../a"`:      {unsafe, named("b", "../a")},
		`path "/a"`:        {unsafe, named("b", "/a")},
		"twice":            {unsafe, named("a", "a")},
		"symlink":          {unsafe, altered(func(h *zip.FileHeader) { h.SetMode(fs.ModeSymlink) })},
		"encrypted":        {unsafe, altered(func(h *zip.FileHeader) { h.Flags = 1 })},
		"neither stored":   {unsafe, altered(func(h *zip.FileHeader) { h.Method = 12 })},
		"over 40 MiB":      {unsafe, altered(func(h *zip.FileHeader) { h.UncompressedSize64 = extension.MaxUnpackedBytes + 1 })},
		"damaged":          {unsafe, altered(func(h *zip.FileHeader) { h.UncompressedSize64 = 2 })},
		"over 20 MiB":      {unsafe, make([]byte, extension.MaxZipBytes+1)},
		"cannot be read":   {unsafe, []byte("<html>")},
		"data descriptor":  {safe, altered(func(h *zip.FileHeader) { h.Flags = 8 })},
		"zip64":            {safe, zip64},
		"backslash":        {safe, named(`a\b`, `a\c`)},
		`starts with "./"`: {safe, named("./a", "./b")},
		"__MACOSX":         {safe, named("a/package.json", "__MACOSX/a")},
	} {
		got := extension.CheckZip(bytes.NewReader(c.archive), int64(len(c.archive)))
		if c.rule == "" && len(got) == 0 {
			continue
		}
		if len(got) != 1 || got[0].Rule != c.rule || got[0].Code == "" || !strings.Contains(got[0].Message, says) {
			t.Errorf("want %s saying %q, got %+v", c.rule, says, got)
		}
	}
}

func FuzzCheckZip(f *testing.F) {
	f.Add(zipOf(f, member{name: "a/"}, member{name: "a/package.json", data: "{}"}))
	f.Fuzz(func(t *testing.T, archive []byte) {
		if len(extension.CheckZip(bytes.NewReader(archive), int64(len(archive)))) > 0 {
			return
		}
		reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
		testenv.Must(t, err)
		for _, file := range reader.File {
			if strings.Contains("/"+file.Name+"/", "/../") || file.Mode()&fs.ModeSymlink != 0 {
				t.Errorf("%q passed", file.Name)
			}
		}
	})
}
