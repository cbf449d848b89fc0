package export

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/httpapi/pages"
	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
)

// Our own paths in the folder.
const (
	stateFolder   = ".marketplace-index"
	manifestPath  = stateFolder + "/manifest.json"
	stagingFolder = stateFolder + "/staging"
)

const manifestVersion = 1

// ErrNewer means that a later version of this program wrote the export. It is left untouched.
var ErrNewer = errors.New("the export was written by a newer version of this program; upgrade, or use another folder")

// manifest says which files are ours.
type manifest struct {
	Version int `json:"version"`
	// Root is the hash of the root file that the last complete export wrote.
	Root string `json:"root"`
	// Files holds the hashes that each path may have: several only while an export is incomplete.
	Files map[string][]string `json:"files"`
	// Retired are the shards that only an earlier root names.
	Retired map[string]bool `json:"retired,omitempty"`
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// isShard reports whether a file is named by its content.
func isShard(name string) bool {
	folder, file := path.Split(name)
	hash, _, _ := strings.Cut(file, ".")
	return (folder == protocol.ShardsFolder || folder == pages.SearchFolder) && len(hash) >= 20 && strings.Trim(hash, "0123456789abcdef") == ""
}

// owns counts a file that someone has edited as theirs. A shard that differs
// from its name is damage, and so is the empty file that a power cut leaves.
func (m *manifest) owns(path string, content []byte) bool {
	hashes, claimed := m.Files[path]
	return claimed && (len(content) == 0 || isShard(path) || slices.Contains(hashes, hashOf(content)))
}

func (f *folder) readManifest() (m manifest, err error) {
	if root, err := f.read(protocol.RootPath); err == nil && versionOf(root) > protocol.Version {
		return m, ErrNewer
	}
	data, err := f.read(manifestPath)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return manifest{Version: manifestVersion, Files: map[string][]string{}}, nil
	case err != nil:
		return m, err
	case versionOf(data) > manifestVersion:
		return m, ErrNewer
	case json.Unmarshal(data, &m) != nil || m.Version != manifestVersion || m.Files == nil:
		return m, fmt.Errorf("%s is damaged, so the export's files cannot be told from others; restore it, or use an empty folder", manifestPath)
	}
	return m, nil
}

// versionOf reads nothing else, since the other fields of a later version may not decode.
func versionOf(data []byte) int {
	var head struct{ Version int }
	if json.Unmarshal(data, &head) != nil {
		return 0
	}
	return head.Version
}

// writeManifest is on disk when it returns. An equal manifest is left alone.
func (f *folder) writeManifest(m *manifest) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if old, err := f.read(manifestPath); err == nil && slices.Equal(old, data) {
		return nil
	}
	const draft = stagingFolder + "/manifest"
	file, err := f.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return f.root.Rename(draft, manifestPath)
}
