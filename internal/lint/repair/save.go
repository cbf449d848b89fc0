package repair

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/tree"
)

// Save writes the changed files into folder, which holds the draft's base. Each is
// replaced at once; none is if one has been edited since it was read.
func (d *Draft) Save(folder string) error {
	names := slices.Sorted(maps.Keys(d.files))
	for _, name := range names {
		if err := d.checkUnedited(name); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := d.files[name].save(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) checkUnedited(name string) error {
	actual, _, err := tree.Resolve(d.base, name)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	data, err := tree.ReadFile(d.base, actual, tree.MaxBytes)
	if err == nil && (actual != name || !bytes.Equal(data, d.files[name].before.Data)) {
		err = fmt.Errorf("%s changed while it was being checked; nothing was written", name)
	}
	return err
}

func (c *changed) save(file string) error {
	if bytes.Equal(c.before.Data, c.after.Data) {
		return os.Chmod(file, c.after.Mode.Perm())
	}
	return durable.WriteFile(file, c.after.Data, c.after.Mode.Perm())
}

// Diff returns the changes as a patch for `git apply`, with dir before each name.
func (d *Draft) Diff(dir string) string {
	var patch strings.Builder
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		file, from, to := d.files[name], label("a", dir, name), label("b", dir, name)
		fmt.Fprintf(&patch, "diff --git %s %s\n", from, to)
		if file.before.Mode != file.after.Mode {
			patch.WriteString("old mode 100644\nnew mode 100755\n")
		}
		patch.WriteString(udiff.Unified(from, to, string(file.before.Data), string(file.after.Data)))
	}
	return patch.String()
}

// label quotes a name that would otherwise end early or start a new line.
func label(side, dir, name string) string {
	full := path.Join(side, dir, name)
	if !strings.ContainsFunc(full, func(r rune) bool { return r <= ' ' || r == '"' || r == '\\' }) {
		return full
	}
	return strconv.Quote(full)
}
