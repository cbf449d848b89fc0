package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// scope stands in for a test: it owns scratch folders and processes, and a failure ends it.
type scope struct {
	mu       sync.Mutex
	cleanups []func()
}

type failure struct{ error }

func (*scope) Helper() {}

func (*scope) Fatalf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// Skipf fails too: a table must not look complete without its peer.
func (s *scope) Skipf(format string, args ...any) { s.Fatalf(format, args...) }

func (s *scope) TempDir() string {
	folder, err := os.MkdirTemp("", "bench-")
	testenv.Must(s, err)
	s.Cleanup(func() {
		if err := os.RemoveAll(folder); err != nil {
			log.Print(err)
		}
	})
	return folder
}

func (s *scope) Cleanup(undo func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, undo)
}

func (s *scope) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, undo := range slices.Backward(s.cleanups) {
		undo()
	}
	s.cleanups = nil
}

// within runs work in an inner scope, which it then closes.
func (s *scope) within(work func(*scope)) {
	inner := &scope{}
	s.Cleanup(inner.close)
	defer inner.close()
	work(inner)
}

// attempt is within, with a failure as its error.
func (s *scope) attempt(work func(*scope)) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	s.within(work)
	return nil
}
