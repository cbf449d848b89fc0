package store

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
	"github.com/marketplace-index/marketplace-index/verify"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

const riskNotice = `A plugin's code runs inside the agent, and its skills' commands run in the agent's environment.
Both can read every key of this installation: the Telegram token, the model provider's key, all of .env.
Checking a manifest does not change that risk. Read a plugin before you install it, or pin the commit that you read.
This notice is shown once.`

// AddOptions are the owner's choices for one install.
type AddOptions struct {
	// Convert lets a Codex, Claude or Cursor plugin be converted.
	Convert bool
	Trust   bool
	// HandOver and SetAside say what becomes of settings and data that another plugin left under the name.
	HandOver, SetAside bool
}

// Add installs the plugin that NAME, NAME@LIST or a source stands for.
func (s *Store) Add(ctx context.Context, text string, options AddOptions) error {
	if err := s.connect(); err != nil {
		return err
	}
	text = strings.TrimSpace(text)
	o, marketplace, err := s.orderFor(ctx, text, options.Convert)
	if err != nil {
		return err
	}
	p, err := s.obtain(ctx, o)
	if err != nil {
		return notInstalled(cmp.Or(o.name, o.source.String()), err)
	}
	return notInstalled(p.name, s.transact(ctx, s.Dir.Change, func(tx *transaction) error { return tx.add(ctx, p, marketplace, options) }))
}

func notInstalled(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s was not installed: %w", what, err)
}

// isName tells NAME and NAME@LIST, whose list may be any source, from a source.
func isName(text string) bool {
	name, list, _ := strings.Cut(text, "@")
	host, path, hasColon := strings.Cut(list, ":")
	userAtHost := hasColon && !strings.ContainsAny(host, "@/") && !strings.HasPrefix(path, "//")
	// Lists have names such as "Tool: Edition", which no one means as host:path.
	return strings.Trim(name, ".~") != "" && !strings.ContainsAny(strings.ReplaceAll(name, ": ", ""), "/:") && !userAtHost
}

func (s *Store) orderFor(ctx context.Context, text string, convert bool) (_ order, marketplace string, err error) {
	if !isName(text) {
		src, err := source.Parse(text)
		if err != nil {
			return order{}, "", unchecked.Errorf("%w", err)
		}
		return order{source: src, convert: convert}, "", nil
	}
	lists, err := s.catalog.ListsFor(ctx, text)
	if err != nil {
		return order{}, "", err
	}
	command := "iva plugin add"
	if convert {
		command += " --convert"
	}
	declared, err := s.catalog.Declaration(ctx, lists, text, command)
	if err != nil {
		return order{}, "", hintAtFolder(text, err)
	}
	s.warnIfStale(declared)
	o, err := orderOf(declared, convert)
	if err == nil {
		s.warnOfIvaCLI(declared.Findings)
	}
	return o, declared.List.Name, notInstalled(declared.Name, err)
}

func hintAtFolder(text string, err error) error {
	if info, statErr := os.Stat(text); statErr == nil && info.IsDir() {
		return fmt.Errorf("%w\nfor the folder of that name, write ./%s", err, text)
	}
	return err
}

func (s *Store) warnIfStale(d *catalog.Declared) {
	if condition := d.List.Condition(); condition != "" {
		s.warnf("%s: %s", d.List.Label(), condition)
	} else if d.Stale {
		s.warnf("%s: stale, as its repository did not answer", d.Name)
	}
}

func (s *Store) warnOfIvaCLI(findings []verify.Finding) {
	for _, finding := range findings {
		if finding.Rule == rule.IvaCLI.ID {
			s.warnf("warning: %s", finding.Message)
		}
	}
}

func (tx *transaction) add(ctx context.Context, p *parcel, marketplace string, options AddOptions) error {
	if err := tx.requireFree(p); err != nil {
		return err
	}
	if err := tx.requireNoClash(p.definition); err != nil {
		return err
	}
	if err := tx.settleEstate(p, options); err != nil {
		return err
	}
	now := datadir.Timestamp(time.Now())
	if tx.State.RiskNoticeShownAt == "" {
		tx.warnf("%s", riskNotice)
		tx.State.RiskNoticeShownAt = now
	}
	tx.sayf("%s", headline(p.definition))
	tx.warnOfLosses(p)
	if err := tx.clear(p.name, look(tx.Dir.Plugin(p.name)).digest == p.digest); err != nil {
		return err
	}
	trusted := tx.consentToAll(ctx, p.definition, options.Trust)
	record := datadir.Plugin{Name: p.name, Enabled: new(true), Trusted: trusted, InstalledAt: now, Marketplace: marketplace}
	tx.report("%s installed from %s", p.name, p.source)
	tx.reportEffect(record, p.definition)
	return tx.place(ctx, record, p)
}

// requireFree lets a plugin replace only one that was adopted without a source.
func (tx *transaction) requireFree(p *parcel) error {
	record := tx.State.Find(p.name)
	switch {
	case record == nil && exists(tx.Dir.Plugin(p.name)):
		return fmt.Errorf("%s exists, and plugins.json has no record of it; `iva plugin sync` adopts it", tx.Dir.Plugin(p.name))
	case record == nil || record.Source == "":
		return nil
	case datadir.Repository(record.Source) == datadir.Repository(p.recorded()):
		return fmt.Errorf("it is already installed, from %s; see `iva plugin update %s`", record.Source, p.name)
	}
	return fmt.Errorf("a plugin of that name is already installed, from %s; first run `iva plugin remove %s`", record.Source, p.name)
}

// requireNoClash counts disabled plugins too, so that enabling one is always safe.
func (tx *transaction) requireNoClash(definition *verify.Definition) error {
	for _, other := range tx.State.Installed() {
		if other.Name == definition.Name {
			continue
		}
		if theirs, err := define(tx.folder(other.Name)); err == nil {
			if shared := Clash(definition.Name, definition.Contents(), other.Name, theirs.Contents()); shared != "" {
				return fmt.Errorf("%s is taken by the plugin %s; one of the two would not load", shared, other.Name)
			}
		}
	}
	return nil
}

// Clash names something that two plugins cannot both have, or returns "".
func Clash(name string, contents verify.Contents, otherName string, other verify.Contents) string {
	for _, skill := range contents.Skills {
		if slices.ContainsFunc(other.Skills, func(s verify.Skill) bool { return s.Path == skill.Path }) {
			return "the skill name " + filepath.Base(skill.Path)
		}
	}
	if contents.Code && other.Code && verify.Namespace(name) == verify.Namespace(otherName) {
		return "the code namespace " + verify.Namespace(name)
	}
	return ""
}

func headline(definition *verify.Definition) string {
	return strings.TrimSpace(definition.Name+" "+definition.Version) + " — " + cmp.Or(definition.Contents().Summary(), "nothing that Iva loads")
}

// warnOfLosses names all that was published and will not work here.
func (s *Store) warnOfLosses(p *parcel) {
	for _, what := range p.leftBehind {
		s.warnf("%s: left behind: %s", p.name, what)
	}
	for _, diagnostic := range s.diagnose(p.definition) {
		s.warnf("%s: %s", p.name, diagnostic)
	}
}

// reportEffect says what of a plugin works now, and what does not.
func (tx *transaction) reportEffect(record datadir.Plugin, definition *verify.Definition) {
	if !record.IsEnabled() {
		return
	}
	if len(definition.Skills) > 0 {
		tx.report("Its skills work from the agent's next turn.")
	}
	if !record.Trusted && len(definition.Servers)+len(definition.Services) > 0 {
		tx.report("Its MCP servers and services stay off while it is untrusted; see `iva plugin trust %s`.", record.Name)
	}
}
