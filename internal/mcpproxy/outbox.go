package mcpproxy

import "sync"

// maxBacklog is how many bytes may wait for one stream before notifications for it are dropped.
const maxBacklog = 4 << 20

// outbox holds messages for one HTTP response. Putting never blocks, so a slow client delays no other.
type outbox struct {
	// streams is false for a client that takes only plain JSON.
	streams bool
	ready   chan struct{}

	mu      sync.Mutex
	letters []letter
	backlog int
}

type letter struct {
	message
	// final marks the end of a request. A cancelled one ends without a message.
	final bool
}

func (l letter) isBlank() bool { return l.ID == nil && l.Method == "" }

func newOutbox(streams bool) *outbox { return &outbox{streams: streams, ready: make(chan struct{}, 1)} }

func (o *outbox) put(l letter) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !l.final && (!o.streams || l.ID == nil && o.backlog > maxBacklog) {
		return
	}
	o.letters = append(o.letters, l)
	o.backlog += len(l.Method) + len(l.Params)
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

func (o *outbox) take() []letter {
	o.mu.Lock()
	defer o.mu.Unlock()
	letters := o.letters
	o.letters, o.backlog = nil, 0
	return letters
}
