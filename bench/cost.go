package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// cost is what some work took.
type cost struct {
	wall, cpu  time.Duration
	memory     int64 // the peak of the largest single process
	requests   int
	downloaded int64
	disk       int64 // taken by the user's home afterwards
}

// meter sums the cost of one user's commands.
type meter struct {
	t     testenv.TB
	shell *clitest.Shell
	spent cost
}

// measure is the cost of the commands that work runs through the meter; its checks are not counted.
func measure(t testenv.TB, shell *clitest.Shell, work func(*meter)) cost {
	m := &meter{t: t, shell: shell}
	work(m)
	m.spent.disk = diskUsed(t, shell.Home)
	return m.spent
}

// run runs a command, which must succeed, and adds its cost.
func (m *meter) run(program string, args ...string) clitest.Result {
	if program == clitest.Iva || program == clitest.Index {
		program = clitest.Binary(m.t, program)
	}
	record := filepath.Join(m.t.TempDir(), "usage")
	m.shell.Host.Reset()
	result := m.shell.Run(clitest.Build(m.t, "./bench/timed"), append([]string{record, program}, args...)...).OK()
	traffic := m.shell.Host.Stats()

	text, err := os.ReadFile(record)
	testenv.Must(m.t, err)
	var used cost
	_, err = fmt.Sscan(string(text), &used.wall, &used.cpu, &used.memory)
	testenv.Must(m.t, err)

	m.spent.wall += used.wall
	m.spent.cpu += used.cpu
	m.spent.memory = max(m.spent.memory, used.memory)
	m.spent.requests += traffic.Requests
	m.spent.downloaded += traffic.Bytes
	return result
}

// diskUsed counts blocks, as du does.
func diskUsed(t testenv.TB, folder string) int64 {
	const blockSize = 512
	var total int64
	testenv.Must(t, filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			total += stat.Blocks * blockSize
		}
		return nil
	}))
	return total
}

// median takes each figure's own median.
func median(runs []cost) cost {
	return cost{
		wall:       middle(runs, func(c cost) time.Duration { return c.wall }),
		cpu:        middle(runs, func(c cost) time.Duration { return c.cpu }),
		memory:     middle(runs, func(c cost) int64 { return c.memory }),
		requests:   middle(runs, func(c cost) int { return c.requests }),
		downloaded: middle(runs, func(c cost) int64 { return c.downloaded }),
		disk:       middle(runs, func(c cost) int64 { return c.disk }),
	}
}

func middle[T cmp.Ordered](runs []cost, figure func(cost) T) T {
	sorted := slices.SortedFunc(slices.Values(runs), func(a, b cost) int { return cmp.Compare(figure(a), figure(b)) })
	return figure(sorted[len(sorted)/2])
}
