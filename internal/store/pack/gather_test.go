package pack

import (
	"maps"
	"slices"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

func TestExclusionsStayBehindAndRequiredModulesShip(t *testing.T) {
	shipped, err := gather(gittest.Files{
		"package.json": `{"version": "1.0.0", "files": ["data", "!data/private", "!*.local.json"],
			"openchamber": {"apiVersion": 1, "contributes": {
				"panel": {"id": "a", "name": "A", "icon": "window", "entry": "p/index.html"},
				"service": {"entry": "s/main.js", "runtime": "host"}}}}`,
		"p/index.html": "", "p/keys.local.json": "", "data/a.txt": "", "data/private/b.txt": "",
		"s/main.js": `require("./lib"); require("../shared")`, "s/lib.js": "", "s/unused.js": "", "shared/index.js": "",
	}.FS())
	want := []string{"data/a.txt", "p/index.html", "package.json", "s/lib.js", "s/main.js", "shared/index.js"}
	if got := slices.Sorted(maps.Keys(shipped)); err != nil || !slices.Equal(got, want) {
		t.Errorf("shipped %q, %v", got, err)
	}
}
