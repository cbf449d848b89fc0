package indexer

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/source"
)

func TestRefreshesSpreadOverTheInterval(t *testing.T) {
	const every, lists = 10 * time.Minute, 1000
	var perMinute [11]int
	for i := range lists {
		src, _ := source.Parse(fmt.Sprint("o/list", i))
		perMinute[(&turn{source: src}).rest(every, false)/time.Minute]++
	}
	if slices.Max(perMinute[:10]) > 150 || slices.Min(perMinute[:10]) < 50 {
		t.Errorf("lists due in each minute: %v", perMinute)
	}
}

func TestAFailingListBacksOffAndRecovers(t *testing.T) {
	const every = 15 * time.Minute
	list := &turn{tried: true}
	var minutes []float64
	for range 2000 {
		minutes = append(minutes, list.rest(every, true).Minutes())
	}
	if want := []float64{2, 4, 8, 16, 32, 64, 120}; !slices.Equal(slices.Compact(minutes), want) {
		t.Errorf("waited %v, want %v", minutes[:10], want)
	}
	if first, next := list.rest(every, false), list.rest(every, false); first > every || next != every {
		t.Errorf("after recovery: %v, then %v", first, next)
	}
}
