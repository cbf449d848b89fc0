package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"testing/fstest"

	"github.com/marketplace-index/marketplace-index/internal/convert"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/store/content"
	"github.com/marketplace-index/marketplace-index/internal/tree"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// parcel is a plugin in memory that the verifier has passed.
type parcel struct {
	order
	// files are those to install: the published ones, or their conversion.
	published, files fstest.MapFS
	converted        bool
	digest           string
	definition       *verify.Definition
	// leftBehind names what was published and does not arrive.
	leftBehind []string
}

// pack judges files, reading no more of them than it takes to refuse, and then holds them.
func pack(o order, files fs.FS) (*parcel, error) {
	result, err := judge(files, o.entry)
	if err != nil {
		return nil, Classify(err)
	}
	if err := refusal(result, o.convert); err != nil {
		return nil, err
	}
	p := &parcel{order: o, converted: result.Clients[verify.Iva] != verify.Yes}
	if p.published, err = content.Load(files); err != nil {
		return nil, Classify(err)
	}
	if p.files = p.published; p.converted {
		if err := p.convertFiles(); err != nil {
			return nil, fmt.Errorf("it cannot be converted: %w", err)
		}
	}
	return p, p.describe()
}

func judge(files fs.FS, entry *verify.Entry) (verify.Result, error) {
	plugins, err := verify.Inspect(files, []verify.Request{{Dir: ".", Entry: entry}})
	if err != nil {
		return verify.Result{}, err
	}
	result := verify.JudgeAlone(plugins[0])
	result.Findings = append(result.Findings, plugins[0].EntryFindings...)
	return result, nil
}

// refusal gives the verifier's reason against a plugin, if it has one that converting would not remove.
func refusal(result verify.Result, converting bool) error {
	if result.Kind != verify.KindPlugin {
		return fmt.Errorf("it is no plugin; see `iva %s --help`", result.Kind)
	}
	curable := convert.Cures(result)
	if converting {
		result.Findings = slices.DeleteFunc(slices.Clone(result.Findings), func(f verify.Finding) bool { return f.Rule == rule.ManifestNotPortable.ID })
	}
	reason, refused := verify.Reason(result, verify.Iva)
	switch {
	case !refused:
		return nil
	case reason.Effects[verify.Iva] == verify.Unchecked:
		return unchecked.Errorf("%s [%s]", reason.Message, reason.Rule)
	case curable:
		return fmt.Errorf("%s [%s]\nadd it with --convert to install its skills and MCP servers", reason.Message, reason.Rule)
	}
	return fmt.Errorf("%s [%s]", reason.Message, reason.Rule)
}

func (p *parcel) convertFiles() error {
	converted, leftBehind, err := convert.ForIva(p.published, p.entry)
	if err != nil {
		return err
	}
	result, err := judge(converted, nil)
	if err != nil {
		return err
	}
	if err := refusal(result, false); err != nil {
		return err
	}
	p.leftBehind = leftBehind
	p.files, err = content.Load(converted)
	return err
}

// describe reads the files as held, since a folder may have changed after it was judged.
func (p *parcel) describe() (err error) {
	if p.definition, err = verify.Load(p.files, verify.Request{Dir: "."}, verify.Iva); err != nil {
		return err
	}
	if p.name != "" && p.name != p.definition.Name {
		return fmt.Errorf("its manifest names the plugin %q, not %q [%s]", p.definition.Name, p.name, rule.NameMismatch.ID)
	}
	p.name = p.definition.Name
	p.leftBehind = append(p.leftBehind, notInGit(p.files)...)
	var errTree error
	if p.commit == "" {
		p.tree, errTree = tree.Hash(p.published, ".")
	}
	p.digest, err = tree.Digest(p.files)
	return errors.Join(err, errTree)
}

// notInGit names what a repository only points to.
func notInGit(files fstest.MapFS) []string {
	var absent []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if file := files[name]; tree.IsSubmodule(file.Mode) {
			absent = append(absent, "the files of the submodule "+name)
		} else if bytes.HasPrefix(file.Data, []byte("version https://git-lfs.github.com/spec/")) {
			absent = append(absent, "the content of "+name+", which is in Git LFS")
		}
	}
	return absent
}

// into returns a record that has this parcel's source and files.
func (p *parcel) into(record datadir.Plugin) datadir.Plugin {
	record.Source, record.Ref, record.SHA, record.Digest = p.recorded(), p.ref(), p.commit, p.digest
	return record
}

func (p *parcel) origin(record datadir.Plugin) datadir.Origin {
	origin := datadir.Origin{Record: record, List: p.list.String(), Tree: p.tree, Converted: p.converted}
	if p.converted {
		origin.Entry = p.entryText
	}
	return origin
}
