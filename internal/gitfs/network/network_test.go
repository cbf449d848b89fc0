package network

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestPublicName(t *testing.T) {
	for name := range strings.FieldsSeq("forge.test 0day.test 203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7") {
		if !publicName(name) {
			t.Errorf("%s is refused", name)
		}
	}
	for name := range strings.FieldsSeq(`0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.168.0.1 198.18.0.1 224.0.0.1
		255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: fd00::1 fe80::1%eth0 fec0::1 ff02::1
		localhost LocalHost. a.localhost 127.1 0177.0.0.1 0x7f.0x1 2130706433 127.0.0.1. １２７。０。０。１`) {
		if publicName(name) {
			t.Errorf("%s passes", name)
		}
	}
}

func TestDialAny(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	addresses := []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("::ffff:127.0.0.1")}
	conn, err := dialAny(t.Context(), addresses, port)
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
	listener.Close()
	if _, err := dialAny(t.Context(), addresses, port); err == nil {
		t.Error("connected to nothing")
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-1": 0, "7": 7 * time.Second, "Sat, 02 Jan 2021 10:00:30 GMT": 30 * time.Second, "99999999999999999999": (1<<32 - 1) * time.Second,
	} {
		reply := &http.Response{Header: http.Header{"Retry-After": {value}, "Date": {"Sat, 02 Jan 2021 10:00:00 GMT"}}}
		if got := retryAfter(reply); got != want {
			t.Errorf("%q: %s, want %s", value, got, want)
		}
	}
}

const silence = 2 * time.Second

// pacedReply yields size bytes after each pause, count times. Its clock is synctest's.
type pacedReply struct {
	ctx         context.Context
	pause       time.Duration
	size, count int
}

func (r *pacedReply) Read([]byte) (int, error) {
	if r.count--; r.count < 0 {
		return 0, io.EOF
	}
	if err := Sleep(r.ctx, r.pause); err != nil {
		return 0, err
	}
	return r.size, nil
}

func transfer(ctx context.Context, s *Session, reply pacedReply) error {
	watch, err := s.Begin(ctx, "forge.test:443", 0)
	if err != nil {
		return err
	}
	defer watch.End()
	reply.ctx = watch.Context()
	_, err = io.Copy(io.Discard, watch.Reader(&reply))
	return err
}

var (
	quick   = pacedReply{pause: time.Millisecond, size: 1, count: 1}
	stalled = pacedReply{pause: time.Hour, count: 1}
)

func TestWhatCountsAsSilence(t *testing.T) {
	for name, c := range map[string]struct {
		reply pacedReply
		after time.Duration
		words string
	}{
		"slow transfer":  {pacedReply{pause: time.Second, size: 2048, count: 300}, 300 * time.Second, ""},
		"stall":          {stalled, silence, "did not answer"},
		"drip":           {pacedReply{pause: time.Second, size: 1, count: 300}, 21 * time.Second, "too slowly"},
		"endless stream": {pacedReply{pause: time.Second, size: 2048, count: 1e6}, maxTransfer + time.Second, "too slowly"},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := transfer(t.Context(), New(Policy{PerHost: 1, Silence: silence}).Session(), c.reply)
			if (err == nil) != (c.words == "") || err != nil && !strings.Contains(err.Error(), c.words) || time.Since(start) != c.after {
				t.Errorf("%s: %v after %s", name, err, time.Since(start))
			}
		})
	}
}

func TestQueueingIsNotSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := New(Policy{PerHost: 2, Silence: silence}).Session(), time.Now()
		var wg sync.WaitGroup
		for range 20 {
			wg.Go(func() {
				if err := transfer(t.Context(), s, pacedReply{pause: time.Second, size: 1, count: 1}); err != nil {
					t.Error(err)
				}
			})
		}
		if wg.Wait(); time.Since(start) != 10*time.Second {
			t.Errorf("took %s, so not two at a time", time.Since(start))
		}
	})
}

func TestAHostThatGoesAwayCostsOneSilenceAndIsTriedLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Policy{PerHost: 4, Silence: silence}).Session()
		_ = transfer(t.Context(), s, quick)
		start := time.Now()
		var wg sync.WaitGroup
		for range 100 {
			wg.Go(func() { _ = transfer(t.Context(), s, stalled) })
			time.Sleep(time.Millisecond)
		}
		if wg.Wait(); time.Since(start) != silence || transfer(t.Context(), s, quick) == nil {
			t.Errorf("took %s, or the host is not held dead", time.Since(start))
		}
		time.Sleep(deadFor)
		if err := transfer(t.Context(), s, quick); err != nil {
			t.Error(err)
		}
	})
}

func TestABusyHostGetsLongerButNotForever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(Policy{PerHost: 4, Silence: silence}).Session()
		var wg sync.WaitGroup
		for reply, ok := range map[pacedReply]bool{
			{pause: silence / 10, size: 4096, count: 100}: true, {pause: 2 * silence, size: 1, count: 1}: true, stalled: false,
		} {
			wg.Go(func() {
				if err := transfer(t.Context(), s, reply); (err == nil) != ok {
					t.Errorf("%v: %v", reply, err)
				}
			})
		}
		wg.Wait()
	})
}
