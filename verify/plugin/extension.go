package plugin

import (
	"io/fs"
	"path"
	"slices"

	"github.com/marketplace-index/marketplace-index/verify/extension"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// IsOwnPackage reports whether a file is the package.json beside a plugin's manifest, which
// is read to tell whether the plugin is an extension too. It reads no content.
func IsOwnPackage(fsys fs.FS, name string) bool {
	dir, base := path.Split(name)
	return base == manifest.File && slices.ContainsFunc([]string{PortableManifest, CodexManifest, ClaudeManifest, CursorManifest}, func(file string) bool {
		_, err := fs.Lstat(fsys, dir+file)
		return err == nil
	})
}

// pluginLog leaves out OpenChamber, whose findings the extension's check keeps apart.
func pluginLog(clients []rule.Client) rule.Log {
	return rule.NewLog(clients...).For(rule.Iva, rule.Codex)
}

func (in *inspection) recogniseExtension() error {
	if in.forHost {
		in.extension = extension.Recognise(in.reader, in.AsExtension)
	}
	if in.onlyExtension() {
		in.views = nil
	}
	return in.reader.Err()
}

// onlyExtension reports whether the folder is an extension with no plugin manifest of its own.
func (in *inspection) onlyExtension() bool {
	return in.extension != nil && (in.plugin.Format == "" || in.plugin.Format == FormatEntry)
}

func (in *inspection) withExtension(p *Plugin) *Plugin {
	if in.onlyExtension() {
		p = &Plugin{}
	}
	if in.extension != nil {
		p.Extension = in.extension.Result()
	}
	return p
}

func ofExtension(needs func(*extension.Check) []string) func(*inspection) []string {
	return func(in *inspection) []string {
		if in.extension == nil {
			return nil
		}
		return needs(in.extension)
	}
}

func inExtension(stage func(*extension.Check)) func(*inspection) error {
	return func(in *inspection) error {
		if in.extension != nil {
			stage(in.extension)
		}
		return in.reader.Err()
	}
}
