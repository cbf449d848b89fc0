//go:build !linux

package tree

import "os"

func (f *Folder) openBeneath(string) *os.File { return nil }
