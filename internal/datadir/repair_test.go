package datadir

import (
	"reflect"
	"testing"
)

const wholeState = `{"marketplaces": ["a/b"], "plugins": [{"name": "a", "source": "o/a,]", "mcp": {"s": {"port": 8730}}}, {"name": "b", "source": "o/b"}]}`

func TestStrayCommasLoseNothing(t *testing.T) {
	stray := `{"marketplaces": ["a/b",], "plugins": [{"name": "a", "source": "o/a,]",, "mcp": {"s": {"port": 8730}}, }, {"name": "b", "source": "o/b"},,],}`
	if got, want := salvageText([]byte(stray)), salvageText([]byte(wholeState)); !reflect.DeepEqual(got, want) || got.Plugins[0].Source != "o/a,]" {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestACutOffStateKeepsItsWholeRecords(t *testing.T) {
	whole, saved := salvageText([]byte(wholeState)), 0
	for end := range len(wholeState) {
		got := salvageText([]byte(wholeState[:end])).Plugins
		if len(got) < saved || len(got) > 0 && !reflect.DeepEqual(got, whole.Plugins[:len(got)]) {
			t.Fatalf("cut at %d: %+v", end, got)
		}
		saved = len(got)
	}
	if saved != 2 {
		t.Errorf("saved %d records of a state that lacks one byte", saved)
	}
}

func FuzzSalvageGivesAStateThatCanBeWritten(f *testing.F) {
	f.Add([]byte(wholeState))
	f.Add([]byte(wholeState[:90]))
	f.Fuzz(func(t *testing.T, text []byte) {
		if _, err := salvageText(text).encode(); err != nil {
			t.Error(err)
		}
	})
}
