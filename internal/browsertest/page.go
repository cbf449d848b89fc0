// Package browsertest drives a real, headless Chromium from tests.
//
// The browser is an optional program. It reaches loopback only, and ends with
// the test. A step that fails, or that outlasts its patience, ends the test.
package browsertest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// patience only catches hangs.
const patience = time.Minute

// Page is a browser with one tab.
type Page struct {
	t   testenv.TB
	tab context.Context

	mu       sync.Mutex
	errors   []string
	requests []string
}

// New starts a browser. As root it runs without its sandbox, or it would not start.
func New(t testenv.TB) *Page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(clitest.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"))
	browser, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	p := &Page{t: t, tab: tab}
	testenv.Must(t, chromedp.Listen(tab, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			p.record(&p.requests, sent.Request.URL)
		}
	}))
	messages := chromedp.Console(tab)
	go func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Type == "error") {
				p.record(&p.errors, message.Text)
			}
		}
	}()
	return p
}

func (p *Page) record(into *[]string, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*into = append(*into, text)
}

func (p *Page) recorded(from *[]string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(*from)
}

// Errors returns the tab's console errors so far: exceptions, failed loads and refusals by a security policy.
func (p *Page) Errors() []string { return p.recorded(&p.errors) }

// Requests returns every URL that the tab has asked for.
func (p *Page) Requests() []string { return p.recorded(&p.requests) }

func run[T any](p *Page, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.tab, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatalf("%s: %v\nconsole: %q", what, err, p.Errors())
	}
	return value
}

func call[P, R any](p *Page, command cdp.Command[P, R], params P) {
	p.t.Helper()
	run(p, "setting up the browser", func(ctx context.Context, target *chromedp.Target) (R, error) {
		return cdp.Call(ctx, target, command, params)
	})
}
