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
	const lazy = 400
	usual := debug.SetGCPercent(lazy)
	runtime.AddCleanup(new([32]byte), func(usual int) {
		// A command may have made its own choice since.
		if chosen := debug.SetGCPercent(usual); chosen != lazy {
			debug.SetGCPercent(chosen)
		}
	}, usual)
}
