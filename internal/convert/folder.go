package convert

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/marketplace-index/marketplace-index/internal/durable"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
)

// Status is what became of one plugin.
type Status string

// Refused covers a plugin that cannot be converted, and one of which Codex would lose a part.
const (
	Converted Status = "converted"
	Portable  Status = "already-portable"
	Refused   Status = "refused"
)

// Outcome reports on one plugin of a folder.
type Outcome struct {
	Name       string   `json:"name"`
	Dir        string   `json:"dir"`
	Status     Status   `json:"status"`
	Reason     string   `json:"reason,omitempty"`
	Files      []string `json:"files,omitempty"`
	CodexLoses []string `json:"codex_loses,omitempty"`
	IvaLacks   []string `json:"iva_lacks,omitempty"`
	Moved      []string `json:"servers_moved,omitempty"`
}

// Options adjust [Folder].
type Options struct {
	// AllowLoss converts a plugin even if Codex would lose a part of it.
	AllowLoss bool
	// DryRun writes nothing.
	DryRun bool
}

// Folder converts the plugin at path or, if that is a marketplace, each plugin that lives in it.
func Folder(path string, options Options) (outcomes []Outcome, err error) {
	folder, err := tree.OpenFolder(path)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	requests, err := pluginsIn(folder)
	if err != nil {
		return nil, err
	}
	outcomes = make([]Outcome, len(requests))
	for i, request := range requests {
		outcomes[i] = Outcome{Name: filepath.Base(path), Dir: request.Dir}
		if request.Entry != nil {
			outcomes[i].Name = request.Entry.Name
		}
		files, err := fs.Sub(folder, request.Dir)
		if err != nil {
			return nil, err
		}
		if plan := outcomes[i].decide(files, request.Entry, options); plan != nil && !options.DryRun {
			if err := plan.write(filepath.Join(path, request.Dir), outcomes[i].Files); err != nil {
				return nil, err
			}
		}
	}
	return outcomes, nil
}

func pluginsIn(folder fs.FS) ([]verify.Request, error) {
	list, err := verify.ReadList(folder, verify.Origin{})
	if errors.Is(err, verify.ErrNoList) {
		return []verify.Request{{Dir: "."}}, nil
	}
	if err != nil {
		return nil, err
	}
	var requests []verify.Request
	for _, entry := range list.Entries {
		if entry.Target.Kind != verify.TargetLocal {
			continue
		}
		// An entry that leads nowhere is lint's to report.
		if place, err := verify.Locate(folder, entry); err == nil {
			requests = append(requests, verify.Request{Dir: place.Dir, Entry: entry})
		}
	}
	if len(requests) == 0 {
		return nil, errors.New("no plugin of this marketplace lives in its folder; `marketplace-index lint` shows where each entry leads")
	}
	return requests, nil
}

// decide returns the plan if it is to be carried out.
func (o *Outcome) decide(files fs.FS, entry *verify.Entry, options Options) *Plan {
	plan, err := InPlace(files, entry)
	switch {
	case errors.Is(err, ErrPortable):
		o.Status = Portable
		return nil
	case err != nil:
		o.Status, o.Reason = Refused, err.Error()
		return nil
	}
	o.CodexLoses, o.IvaLacks, o.Moved = plan.CodexLoses, plan.IvaLacks, plan.Moved
	if len(plan.CodexLoses) > 0 && !options.AllowLoss {
		o.Status, o.Reason = Refused, "Codex would lose a part of it; --allow-loss converts it anyway"
		return nil
	}
	o.Status = Converted
	// The manifest comes last: it is what makes clients look for mcp.json.
	for _, name := range []string{part.PortableMCP, plugin.PortableManifest} {
		if plan.Files[name] != nil {
			o.Files = append(o.Files, name)
		}
	}
	return plan
}

func (p *Plan) write(folder string, names []string) error {
	for _, name := range names {
		if err := durable.WriteFile(filepath.Join(folder, name), p.Files[name], 0o644); err != nil {
			return err
		}
	}
	return nil
}
