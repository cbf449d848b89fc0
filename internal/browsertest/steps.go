package browsertest

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// Open loads a URL and waits for its load event.
func (p *Page) Open(url string) {
	p.t.Helper()
	run(p, "opening "+url, chromedp.Navigate(url))
}

// Click clicks the first element that a CSS selector finds, once it is visible.
func (p *Page) Click(selector string) {
	p.t.Helper()
	run(p, "clicking "+selector, chromedp.Click(chromedp.CSS(selector)))
}

// Follow clicks a link or a button, and waits for the page that it leads to.
func (p *Page) Follow(selector string) {
	p.t.Helper()
	run(p, "following "+selector, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(selector)))
		return err
	}))
}

// Type presses keys in whatever has the focus. "\r" is Enter and "\t" is Tab.
func (p *Page) Type(keys string) {
	p.t.Helper()
	run(p, "typing "+keys, chromedp.KeyEvent(keys))
}

// Eval returns the value of a JavaScript expression, or of the promise that it gives.
// The page's security policy does not apply to it.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return run(p, expression[:min(len(expression), 200)], chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// WaitFor waits until a JavaScript expression is truthy, through any navigation.
func (p *Page) WaitFor(expression string) {
	p.t.Helper()
	run(p, "waiting for "+expression, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			if holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+expression+")")); holds && err == nil {
				return nil
			}
		}
		return ctx.Err()
	}))
}

// Resize sets the viewport, in CSS pixels.
func (p *Page) Resize(width, height int) {
	p.t.Helper()
	run(p, "resizing", chromedp.EmulateViewport(int64(width), int64(height)))
}

// Prefer sets the user's colour scheme: "light" or "dark".
func (p *Page) Prefer(scheme string) {
	p.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	call(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
}

// DisableScripts stops pages from running their own JavaScript. [Eval] still works.
func (p *Page) DisableScripts() {
	p.t.Helper()
	call(p, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
}

// Clipboard returns the text on the browser's clipboard.
func (p *Page) Clipboard() string {
	p.t.Helper()
	read := &browser.PermissionDescriptor{Name: "clipboard-read"}
	call(p, browser.SetPermission, browser.SetPermissionParams{Permission: read, Setting: browser.PermissionSettingGranted})
	return Eval[string](p, "navigator.clipboard.readText()")
}

// Violations returns the accessibility problems that axe-core, an optional package, finds on the page.
func (p *Page) Violations() []string {
	p.t.Helper()
	axe, err := os.ReadFile(filepath.Join(clitest.NodePackage(p.t, "axe-core"), "axe.min.js"))
	testenv.Must(p.t, err)
	return Eval[[]string](p, string(axe)+`
		;axe.run({resultTypes: ["violations"], preload: false}).then(found => found.violations.map(
			v => v.impact + " " + v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary))`)
}
