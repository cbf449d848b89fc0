package protocol

import (
	"errors"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
)

// ErrSHA256 marks a repository whose objects are not named by SHA-1.
var ErrSHA256 = errors.New("repositories in git's SHA-256 format cannot be read")

// advertisement is what a server can do. It does not change once read.
type advertisement struct {
	v2, guess       bool
	shallow, filter bool

	// The rest is for version 0, which lists every ref at once.
	capabilities []string
	asked        []string
	refs         map[string]pack.ID  // those of asked that exist
	tips         map[pack.ID]pack.ID // from a commit to the branch or tag object to ask for
}

func readAdvertisement(r *reply, names []string) (*advertisement, error) {
	first, ok, err := r.line()
	if strings.HasPrefix(first, "# service=") {
		if err := r.section(func(string) error { return nil }); err != nil {
			return nil, err
		}
		first, ok, err = r.line()
	}
	if first == "version 1" {
		first, ok, err = r.line()
	}
	switch {
	case err != nil:
		return nil, err
	case first == "version 2":
		a := &advertisement{v2: true}
		return a, r.section(a.addCapability)
	case !ok: // an empty repository
		return &advertisement{asked: names}, nil
	}
	return readOldAdvertisement(r, first, names)
}

func (a *advertisement) addCapability(line string) error {
	if features, ok := strings.CutPrefix(line, "fetch="); ok {
		a.shallow = slices.Contains(strings.Fields(features), "shallow")
		a.filter = slices.Contains(strings.Fields(features), "filter")
	}
	if line == "object-format=sha256" {
		return ErrSHA256
	}
	return nil
}

// maxTips bounds the memory for a listing of version 0.
const maxTips = 50_000

func readOldAdvertisement(r *reply, first string, names []string) (*advertisement, error) {
	first, capabilities, _ := strings.Cut(first, "\x00")
	a := &advertisement{capabilities: strings.Fields(capabilities), asked: names, refs: map[string]pack.ID{}, tips: map[pack.ID]pack.ID{}}
	if a.offers("object-format=sha256") {
		return nil, ErrSHA256
	}
	a.shallow = a.offers("shallow")
	var previous pack.ID
	add := func(line string) error {
		hash, name, _ := strings.Cut(line, " ")
		id, ok := pack.ParseID(hash)
		if !ok && hash != "shallow" {
			return ErrUnspoken
		}
		name, peeled := strings.CutSuffix(name, "^{}")
		if !peeled {
			previous = id
		}
		a.addRef(name, id, previous)
		return nil
	}
	if err := add(first); err != nil {
		return nil, err
	}
	return a, r.section(add)
}

func (a *advertisement) addRef(name string, id, tip pack.ID) {
	asked := slices.Contains(a.asked, name)
	if asked {
		a.refs[name] = id
	}
	if asked || len(a.tips) < maxTips && (name == "HEAD" || strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/")) {
		a.tips[id] = tip
	}
}

func (a *advertisement) offers(capability string) bool {
	return slices.Contains(a.capabilities, capability)
}
