package scaffold

import (
	"fmt"
	"io/fs"
	"strings"
	"testing/fstest"

	samples "github.com/marketplace-index/marketplace-index/sample-marketplaces"
	"github.com/marketplace-index/marketplace-index/verify"
)

// extensionFiles is the sample extension under another id.
func extensionFiles(_ fs.FS, name string) (files, error) {
	sample, err := samples.Extension()
	if err != nil {
		return nil, err
	}
	made, draft := files{}, fstest.MapFS{}
	for _, file := range []string{"package.json", "panel/index.html", "panel/main.js"} {
		text, err := fs.ReadFile(sample, file)
		if err != nil {
			return nil, err
		}
		made[file] = strings.ReplaceAll(string(text), samples.ExtensionID, name)
		draft[file] = &fstest.MapFile{Data: []byte(made[file])}
	}
	result, err := verify.CheckExtension(draft)
	if err == nil && len(result.Findings) > 0 {
		err = fmt.Errorf("%s; choose another with --name", result.Findings[0].Message)
	}
	return made, err
}
