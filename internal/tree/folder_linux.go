package tree

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// openBeneath opens name in one system call, where [os.Root] makes two for each
// folder on the way and one for each entry it lists. It returns nil on any
// failure, so that os.Root decides about symlinks, errors and older kernels.
func (f *Folder) openBeneath(name string) *os.File {
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(int(f.top.Fd()), name, &how)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), filepath.Join(f.root.Name(), name))
}
