package export_test

import (
	"fmt"
	"testing"

	ct "github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/httpapi/export"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func BenchmarkExport(b *testing.B) {
	for _, lists := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint(10*lists, " entries"), func(b *testing.B) {
			db := ct.Open(b)
			for number := range lists {
				ct.Store(b, db, ct.Generate(number, 10))
			}
			for b.Loop() {
				_, err := export.Write(b.Context(), db, b.TempDir(), export.Options{})
				testenv.Must(b, err)
			}
		})
	}
}
