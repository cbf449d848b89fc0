package cache

import "slices"

// OpenWithSteps opens a cache as a later version with more migrations would.
func OpenWithSteps(path string, steps ...string) (*DB, error) {
	return open(path, slices.Concat(migrations, steps))
}
