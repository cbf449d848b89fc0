// Timed runs a command and writes its wall and CPU nanoseconds and its peak memory in bytes to a file:
//
//	timed FILE PROGRAM [ARGUMENT...]
//
// Linux counts a parent's memory into its child's peak, so the parent has to be as small as this.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: timed FILE PROGRAM [ARGUMENT...]")
	}
	cmd := exec.Command(os.Args[2], os.Args[3:]...) //nolint:noctx // it is killed with this process's group
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	started := time.Now()
	err := cmd.Run()
	wall, state := time.Since(started), cmd.ProcessState
	if state == nil {
		log.Fatal(err)
	}
	usage := fmt.Appendf(nil, "%d %d %d\n", wall, state.UserTime()+state.SystemTime(), peakMemory(state))
	if err := os.WriteFile(os.Args[1], usage, 0o600); err != nil {
		log.Fatal(err)
	}
	os.Exit(state.ExitCode())
}

func peakMemory(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
