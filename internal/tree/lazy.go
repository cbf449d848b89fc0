// Package tree walks, measures and copies file trees behind [io/fs.FS], within limits.
package tree

// Lazy is a tree whose names and modes are at hand but whose contents are fetched
// on demand. Reading a file that is not at hand works, at the cost of a request;
// until then its size reads as zero.
type Lazy interface {
	// Prefetch gets the named files, symlinks included, in one request.
	// Names that are missing or already at hand cost nothing.
	Prefetch(names []string) error
	// Fill gets every file below each folder, so that sizes are true. It gives up
	// on a folder once it is past limit bytes, and returns those folders.
	Fill(dirs []string, limit int64) (tooLarge []string, err error)
}
