package doctor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/marketplace-index/marketplace-index/verify"
)

// checkSettings finds an edit that would keep the agent from starting again.
func (r *Report) checkSettings(name, file string) {
	text, err := readAsAgent(file)
	if err == nil && len(text) > 0 {
		if err = json.Unmarshal(text, new(json.RawMessage)); err != nil {
			err = fmt.Errorf("%s is not JSON: %w", file, err)
		}
	}
	if err != nil {
		r.add(verify.Error, name, "the agent cannot read its settings: "+err.Error(), "")
	}
}

// readAsAgent reads a file of the owner's as Node.js does, which knows only UTF-8. A missing file is empty.
func readAsAgent(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if bytes.ContainsRune(text, 0) {
		return nil, fmt.Errorf("%s looks like UTF-16; save it as UTF-8", file)
	}
	return bytes.Trim(text, "\ufeff \t\r\n"), nil
}
