package chamber

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/durable"
)

// object is a JSON object whose values are kept as they were written.
type object map[string]json.RawMessage

func parseObject(text []byte) (object, error) {
	var o object
	if err := json.Unmarshal(text, &o); err != nil {
		return nil, err
	}
	if o == nil {
		return nil, errors.New("null is not an object")
	}
	return o, nil
}

func encode(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return text.Bytes(), err
}

// The keys of extensions.json that hold an object, by path or by id.
const (
	sourcesKey  = "sources"
	originsKey  = "gitOrigins"
	grantsKey   = "capabilityGrants"
	disabledKey = "disabledGuests"
)

var (
	keysByPath = []string{sourcesKey, originsKey}
	keysByID   = []string{grantsKey, "capabilityScopes", disabledKey, "serviceSocketOverrides", "storageIds", "guestFolders"}
)

// state is extensions.json.
type state struct {
	// text is the file as it was read; nil if there is none.
	text   []byte
	paths  []string
	tables map[string]object
	rest   object
}

func (d Dir) readState() (*state, error) {
	s := &state{paths: []string{}, tables: map[string]object{}, rest: object{}}
	var err error
	if s.text, err = durable.ReadText(d.stateFile()); errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = s.parse()
	}
	if err == nil {
		return s, nil
	}
	hint := "repair or remove it"
	if previous := d.previousState(); exists(previous) {
		hint += "; it was " + previous + " before our last change"
	}
	return nil, fmt.Errorf("%s cannot be read, and nothing was changed: %w\n%s", d.stateFile(), err, hint)
}

func (d Dir) previousState() string { return d.stateFile() + ".bak" }

func (s *state) parse() (err error) {
	if s.rest, err = parseObject(s.text); err != nil {
		return err
	}
	isBad := func(path string) bool { return path == "" || strings.ContainsRune(path, 0) }
	if json.Unmarshal(s.rest["paths"], &s.paths) != nil || s.paths == nil || slices.ContainsFunc(s.paths, isBad) {
		return errors.New(`"paths" must be a list of folders`)
	}
	for _, key := range slices.Concat(keysByPath, keysByID) {
		if text, present := s.rest[key]; present {
			if s.tables[key], err = parseObject(text); err != nil {
				return fmt.Errorf("%q must be an object", key)
			}
		}
	}
	return s.checkValues()
}

// checkValues refuses what would make the host drop its whole catalog.
func (s *state) checkValues() error {
	for path := range s.tables[sourcesKey] {
		if !slices.Contains([]Kind{"path", Zip, Git}, lookUp[Kind](s, sourcesKey, path)) {
			return fmt.Errorf("the source of %q is not path, zip or git", path)
		}
	}
	for id := range s.tables[grantsKey] {
		if lookUp[[]string](s, grantsKey, id) == nil {
			return fmt.Errorf("the grants of %q are not a list of permissions", id)
		}
	}
	return nil
}

// lookUp returns zero for a value that is absent or of another type.
func lookUp[T any](s *state, table, key string) (value T) {
	if json.Unmarshal(s.tables[table][key], &value) != nil {
		return *new(T)
	}
	return value
}

func (s *state) set(table, key string, value any) (err error) {
	if s.tables[table] == nil {
		s.tables[table] = object{}
	}
	s.tables[table][key], err = encode(value)
	return err
}

func (s *state) drop(tables []string, key string) {
	for _, table := range tables {
		delete(s.tables[table], key)
	}
}

func (s *state) encode() (_ []byte, err error) {
	all := maps.Clone(s.rest)
	for key, table := range s.tables {
		if all[key], err = encode(table); err != nil {
			return nil, err
		}
	}
	if all["paths"], err = encode(s.paths); err != nil {
		return nil, err
	}
	return encode(all)
}

func modeOf(path string) fs.FileMode {
	if info, err := os.Stat(path); err == nil {
		return info.Mode().Perm()
	}
	return 0o600
}

// authWithout returns guest-auth.json without an id's tokens and settings, or nil if it has none.
func (d Dir) authWithout(id string) ([]byte, error) {
	text, err := durable.ReadText(d.authFile())
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// The parser's error could quote a secret.
	all, _ := parseObject(text)
	guests, err := parseObject(all["guests"])
	if err != nil {
		return nil, fmt.Errorf(`%s is not a JSON object with "guests", so the tokens of %s cannot be cleared; repair or remove it`, d.authFile(), id)
	}
	if guests[id] == nil {
		return nil, nil
	}
	delete(guests, id)
	if all["guests"], err = encode(guests); err != nil {
		return nil, err
	}
	return encode(all)
}
