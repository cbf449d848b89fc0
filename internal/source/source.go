// Package source is the grammar of source strings, and their identity.
//
// A source is a folder (./path, /path, ~/path), owner/repo[/dir][@ref] on GitHub,
// scheme://host/repo[//dir][@ref] or user@host:repo[//dir][@ref]. Only the URL
// field may hold credentials: no string that this package returns does.
// It does no I/O beyond making a folder's path absolute.
package source

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"
)

// Source names a folder on disk, or a folder of a repository at a ref.
type Source struct {
	Folder string // absolute; empty for a repository
	URL    string // clone URL, shorthand expanded; may hold credentials
	Dir    string // slash-separated; empty for the root
	Ref    string // empty for the default branch

	shorthand string // owner/repo, when it was written so
}

// String is the source as Iva records it, without credentials.
func (s Source) String() string {
	switch {
	case s.Folder != "":
		return s.Folder
	case s.shorthand != "":
		return s.shorthand + suffix("/", s.Dir, s.Ref)
	}
	return Redact(s.URL) + suffix("//", s.Dir, s.Ref)
}

// Key is equal for all spellings of one folder of one repository at one ref.
func (s Source) Key() string {
	if s.Folder != "" {
		return RepoKey(s.Folder)
	}
	ref := s.Ref
	if ref == "HEAD" {
		ref = ""
	} else if IsCommit(ref) {
		ref = strings.ToLower(ref)
	}
	return RepoKey(s.URL) + suffix("//", s.Dir, ref)
}

// Local reports whether the source is on this machine's disk.
func (s Source) Local() bool {
	endpoint, err := ParseEndpoint(s.URL)
	return s.Folder != "" || err == nil && endpoint.Scheme == File
}

// At names another folder and ref of the same repository; dir counts from its root.
// A folder has no syntax for a ref, so given one it becomes a file:// URL.
func (s Source) At(dir, ref string) Source {
	dir = strings.TrimPrefix(path.Clean("/"+dir), "/")
	if s.Folder == "" {
		s.Dir, s.Ref = dir, ref
		return s
	}
	if ref == "" {
		return Source{Folder: filepath.Join(s.Folder, filepath.FromSlash(dir))}
	}
	address := url.URL{Scheme: File, Path: filepath.ToSlash(s.Folder)}
	return Source{URL: strings.ReplaceAll(address.String(), "@", "%40"), Dir: dir, Ref: ref}
}

func suffix(separator, dir, ref string) string {
	text := ""
	if dir != "" {
		text = separator + escapeDir(dir)
	}
	if ref != "" {
		text += "@" + ref
	}
	return text
}

// escapeDir keeps an @ in a folder's name from starting the ref. Other names stay
// as they are, because Iva decodes nothing.
func escapeDir(dir string) string {
	if !strings.ContainsAny(dir, "@%") {
		return dir
	}
	return strings.NewReplacer("@", "%40", "%40", "%2540", "%25", "%2525").Replace(dir)
}

func unescapeDir(dir string) string {
	if !strings.Contains(dir, "%") {
		return dir
	}
	return strings.NewReplacer("%40", "@", "%25", "%").Replace(dir)
}
