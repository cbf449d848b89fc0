package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

const (
	keeperName = "iva-keeper"
	lifelineFD = 3
	// grace is how long a program has between SIGTERM and SIGKILL.
	grace = 3 * time.Second
	// Exit codes, as a shell gives them.
	cannotRun = 126
	bySignal  = 128
)

// KeepIfAsked does a keeper's work and exits, if [Run] started this process as one.
func KeepIfAsked() {
	if os.Args[0] == keeperName {
		os.Exit(keep(os.Args[1:]))
	}
}

func keep(argv []string) int {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	abandoned := watchLifeline()
	child, err := start(argv)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return cannotRun
	}
	ended := make(chan int, 1)
	go func() { ended <- reapUntil(child.Pid) }()

	var code int
	select {
	case code = <-ended:
	case <-stop:
		code = terminate(child, ended)
	case <-abandoned:
		terminate(child, ended)
		// No one is left to read our exit code, or to end the group after us.
		defer signalGroup(syscall.SIGKILL)
	}
	killOrphans()
	return code
}

func watchLifeline() <-chan struct{} {
	syscall.CloseOnExec(lifelineFD)
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline")) // any end is the end
	}()
	return closed
}

func start(argv []string) (*os.Process, error) {
	// The death signal follows the thread that started the child.
	runtime.LockOSThread()
	attributes, err := adoptDescendants()
	if err != nil {
		return nil, err
	}
	defer os.Stdin.Close()
	defer os.Stdout.Close()
	return os.StartProcess(argv[0], argv, &os.ProcAttr{Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Sys: attributes})
}

// reapUntil collects adopted orphans as they end, and returns the exit code of pid.
func reapUntil(pid int) int {
	for {
		var status syscall.WaitStatus
		switch ended, err := syscall.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return cannotRun
		case ended == pid && status.Signaled():
			return bySignal + int(status.Signal())
		case ended == pid:
			return status.ExitStatus()
		}
	}
}

func terminate(child *os.Process, ended <-chan int) int {
	signalGroup(syscall.SIGTERM)
	defer time.AfterFunc(grace, func() { _ = child.Kill() }).Stop()
	return <-ended
}

// signalGroup cannot fail: the keeper is in the group.
func signalGroup(signal syscall.Signal) { _ = syscall.Kill(0, signal) }

// killOrphans goes one generation at a time: each death hands us the next.
func killOrphans() {
	for {
		killed := 0
		for _, pid := range children() {
			if syscall.Kill(pid, syscall.SIGKILL) == nil {
				_, _ = syscall.Wait4(pid, nil, 0, nil) // the next round finds it again
				killed++
			}
		}
		if killed == 0 {
			return
		}
	}
}
