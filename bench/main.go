// Bench measures the built binaries beside their peers and prints Markdown tables.
//
//	eval "$(scripts/install-tools)"
//	go run ./bench [-runs N] [-lists N] [SUITE...]
//
// The corpus is served from loopback at 40 ms and 100 Mbit/s. Contenders take turns, every run is
// checked for the right answer, and each figure is a median. Bench exits 1 when a suite could not
// run or an answer was wrong; a missed target only shows in the table.
//
// The suite "scale" takes minutes, and runs only when it is named.
//
// A suite is one file that calls suite; refresh.go is the shortest.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

var suites = map[string]func(*bench){}

// suite registers a suite. It returns a value so that a file can call it as `var _ = suite(…)`.
func suite(name string, run func(*bench)) bool {
	suites[name] = run
	return true
}

func main() {
	log.SetFlags(0)
	known := slices.Sorted(maps.Keys(suites))
	runs := flag.Int("runs", 5, "how often to repeat slow work; quick work is repeated five times as often")
	flag.Usage = func() {
		log.Printf("usage: go run ./bench [-runs N] [-lists N] [SUITE...]\nsuites: %s", strings.Join(known, " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = slices.DeleteFunc(slices.Clone(known), func(name string) bool { return name == scaleSuite })
	}
	if *runs < 1 || slices.ContainsFunc(chosen, func(name string) bool { return suites[name] == nil }) {
		flag.Usage()
		os.Exit(2)
	}
	if !runSuites(chosen, *runs) {
		os.Exit(1)
	}
}

func runSuites(names []string, runs int) (ok bool) {
	root, results := &scope{}, &report{}
	go closeOnInterrupt(root)
	ok = true
	for _, name := range names {
		err := root.attempt(func(s *scope) { suites[name](&bench{scope: s, runs: runs, report: results}) })
		if err != nil {
			log.Printf("%s: %v", name, err)
			ok = false
		}
	}
	_, err := fmt.Fprint(os.Stdout, results)
	return ok && err == nil
}

// closeOnInterrupt ends the commands, which have no terminal to tell them, and removes their clones.
func closeOnInterrupt(root *scope) {
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM)
	<-interrupted
	root.close()
	os.Exit(130)
}
