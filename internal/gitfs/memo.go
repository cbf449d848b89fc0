package gitfs

import (
	"context"
	"sync"
)

// memo computes each key once, for all who ask. Failures are kept too, unless the
// caller's context had ended: then the next caller tries. The zero value is ready.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	cells map[K]*cell[V]
}

type cell[V any] struct {
	turn  chan struct{}
	done  bool
	value V
	err   error
}

func (m *memo[K, V]) get(ctx context.Context, key K, compute func() (V, error)) (V, error) {
	c := m.cell(key)
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		var none V
		return none, context.Cause(ctx)
	}
	if !c.done {
		c.value, c.err = compute()
		c.done = c.err == nil || ctx.Err() == nil
	}
	return c.value, c.err
}

func (m *memo[K, V]) cell(key K) *cell[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cells == nil {
		m.cells = map[K]*cell[V]{}
	}
	if m.cells[key] == nil {
		m.cells[key] = &cell[V]{turn: make(chan struct{}, 1)}
	}
	return m.cells[key]
}
