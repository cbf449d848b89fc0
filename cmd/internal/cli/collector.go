package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// postponeFirstCollection lets the heap reach 16 MB rather than 4 before the first
// garbage collection, which most commands then never pay for.
func postponeFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
