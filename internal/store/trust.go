package store

import (
	"context"
	"fmt"

	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/store/launch"
	"github.com/marketplace-index/marketplace-index/internal/units"
	"github.com/marketplace-index/marketplace-index/verify"
)

const trustQuestion = "Start these processes on this machine?"

// consent shows what would run, and asks unless the owner has already said yes. With nothing to show, it asks nothing.
func (s *Store) consent(ctx context.Context, heading string, demands []string, given bool) bool {
	if len(demands) == 0 {
		return given
	}
	s.show(heading, demands)
	return given || s.Ask != nil && s.Ask(ctx, trustQuestion)
}

// show is not redacted: the owner agrees to the exact words, and what looks like a URL's password may be code.
func (s *Store) show(heading string, demands []string) {
	if len(demands) > 0 {
		s.say(heading)
	}
	for _, demand := range demands {
		s.say("  " + demand)
	}
}

func (s *Store) consentToAll(ctx context.Context, definition *verify.Definition, given bool) bool {
	return s.consent(ctx, "Once trusted, "+definition.Name+" runs:", launch.Demands(definition), given)
}

// newDemands lists what a parcel would run that the owner has not trusted.
func (s *Store) newDemands(record datadir.Plugin, p *parcel) []string {
	if !record.Trusted || record.Digest == p.digest {
		return nil
	}
	old, err := define(s.Dir.Plugin(record.Name))
	if err != nil {
		old = &verify.Definition{}
	}
	return launch.NewDemands(old, p.definition)
}

// requireConsent keeps an update from widening what the owner trusted.
func (tx *transaction) requireConsent(ctx context.Context, record datadir.Plugin, p *parcel, given bool) error {
	demands := tx.newDemands(record, p)
	if len(demands) == 0 || tx.consent(ctx, changedHeading(record.Name), demands, given) {
		return nil
	}
	return fmt.Errorf("it changes what runs on this machine, so the old version stays\nto agree, run `iva plugin update %s --trust`", record.Name)
}

func changedHeading(name string) string { return "The new " + name + " would run:" }

// admit gives a trusted plugin its ports, unless a name that it needs is taken.
func (tx *transaction) admit(ctx context.Context, name string, definition *verify.Definition) error {
	if !tx.State.Find(name).Trusted || len(launch.Demands(definition)) == 0 {
		return nil
	}
	for _, other := range tx.State.Installed() {
		if other.Name == name || !other.Trusted {
			continue
		}
		if theirs, err := define(tx.folder(other.Name)); err == nil {
			if shared := launch.Clash(definition, theirs); shared != "" {
				return fmt.Errorf("%s is taken by the plugin %s; first run `iva plugin untrust %[2]s`", shared, other.Name)
			}
		}
	}
	if err := tx.claimUnits(definition); err != nil {
		return err
	}
	return launch.GivePorts(ctx, tx.State, name, definition)
}

func (s *Store) claimUnits(definition *verify.Definition) error {
	for _, unit := range launch.UnitNames(definition) {
		if err := units.Of(string(s.Dir)).Claim(unit); err != nil {
			return err
		}
	}
	return nil
}
