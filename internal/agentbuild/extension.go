package agentbuild

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

// packageOf is where a plugin's extension lies in a version. The name has no dot,
// which eve would take for an asset's suffix.
func packageOf(p Plugin) string { return path.Join("iva-plugins", verify.Namespace(p.Name), "sh-iva") }

// compile copies a plugin's code into the version and builds it with the version's own eve.
func (b *build) compile(ctx context.Context, p Plugin) error {
	if p.Code == nil {
		return nil
	}
	b.Log("building " + p.Name)
	folder := filepath.Join(b.folder, packageOf(p))
	if _, err := os.Lstat(filepath.Dir(folder)); err == nil {
		return &PluginError{p.Name, fmt.Errorf("another plugin has the namespace %s", verify.Namespace(p.Name))}
	}
	if err := copyCode(p.Code.Folder, folder); err != nil {
		return fmt.Errorf("copying %s: %w", p.Name, err)
	}
	err := b.install(ctx, folder)
	if err == nil {
		err = b.eve(ctx, folder, "extension", "build")
	}
	if err == nil {
		err = addMain(folder)
	}
	if err != nil && ctx.Err() == nil {
		return &PluginError{p.Name, err}
	}
	return err
}

func copyCode(from, to string) error {
	files, err := tree.OpenFolder(from)
	if err != nil {
		return err
	}
	defer files.Close()
	if err := tree.Copy(filepath.Dir(to), files, plugin.Limits); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(to), os.Rename(filepath.Join(filepath.Dir(to), part.IvaFolder), to))
}

type packageFile struct {
	Main         string            `json:"main,omitzero"`
	Dependencies map[string]string `json:"dependencies,omitzero"`
	Optional     map[string]string `json:"optionalDependencies,omitzero"`
	Rest         jsontext.Value    `json:",embed"`
}

func readPackage(folder string, into any) error {
	text, err := durable.ReadText(filepath.Join(folder, "package.json"))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("sh.iva/package.json: %w", err)
	}
	return nil
}

func (b *build) install(ctx context.Context, folder string) error {
	var manifest packageFile
	if err := readPackage(folder, &manifest); err != nil || len(manifest.Dependencies)+len(manifest.Optional) == 0 {
		return err
	}
	verb := "install"
	for _, lock := range []string{"package-lock.json", "npm-shrinkwrap.json"} {
		if _, err := os.Stat(filepath.Join(folder, lock)); err == nil {
			verb = "ci"
		}
	}
	// With --omit=peer alone, npm still resolves the peers, and refuses a lock file that lacks them.
	return b.run(ctx, folder, "npm", verb, "--omit=dev", "--omit=peer", "--legacy-peer-deps", "--ignore-scripts", "--no-audit", "--no-fund")
}

// addMain serves the mount's relative import, which does not look at the exports that eve writes.
func addMain(folder string) error {
	var manifest packageFile
	var built struct {
		Exports struct {
			Root struct {
				Default string `json:"default"`
			} `json:"."`
		} `json:"exports"`
	}
	if err := errors.Join(readPackage(folder, &manifest), readPackage(folder, &built)); err != nil {
		return err
	}
	manifest.Main = built.Exports.Root.Default
	text, err := json.Marshal(manifest, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "package.json"), text, 0o600)
}
