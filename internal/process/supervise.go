package process

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Task is something to keep running.
type Task struct {
	Name string
	// Revision changes when the task must start afresh.
	Revision string
	Run      func(context.Context) error
}

// Supervisor restarts tasks that fail, as systemd's Restart=on-failure does. Use it from one goroutine.
type Supervisor struct {
	// Report is told of every start and end, from any goroutine.
	Report  func(task, event string)
	running map[string]supervised
}

type supervised struct {
	revision string
	cancel   context.CancelFunc
	done     chan struct{}
}

// The pause before a restart doubles from the first to the longest.
const (
	firstPause   = 250 * time.Millisecond
	longestPause = 5 * time.Second
)

// Set makes these the running tasks. It first stops, and waits for, those that are gone or changed.
func (s *Supervisor) Set(ctx context.Context, tasks []Task) {
	kept := map[string]supervised{}
	var stopping []chan struct{}
	for name, old := range s.running {
		if slices.ContainsFunc(tasks, func(t Task) bool { return t.Name == name && t.Revision == old.revision }) {
			kept[name] = old
		} else {
			old.cancel()
			stopping = append(stopping, old.done)
		}
	}
	for _, done := range stopping {
		<-done
	}
	for _, task := range tasks {
		if _, running := kept[task.Name]; !running {
			kept[task.Name] = s.start(ctx, task)
		}
	}
	s.running = kept
}

func (s *Supervisor) start(ctx context.Context, task Task) supervised {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.Report(task.Name, s.keepRunning(ctx, task))
	}()
	return supervised{task.Revision, cancel, done}
}

func (s *Supervisor) keepRunning(ctx context.Context, task Task) (ending string) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		s.Report(task.Name, "starting")
		began := time.Now()
		err := task.Run(ctx)
		switch {
		case ctx.Err() != nil:
			return "stopped"
		case err == nil:
			return "finished"
		case time.Since(began) > longestPause:
			pause = firstPause
		}
		s.Report(task.Name, fmt.Sprintf("failed: %v; restarting in %s", err, pause))
		select {
		case <-ctx.Done():
			return "stopped"
		case <-time.After(pause):
		}
	}
}
