package main

import (
	"path/filepath"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
)

// At this scale Node's start is much of Codex's time, so Codex runs both without its launcher and with it.
var _ = suite("cached", func(b *bench) {
	host := b.corpus()
	ours, theirs := ivaWithTen(b, host), codexWithTen(b, host)
	// Installed by copying, as a package is and as Codex was. The same bytes start
	// up to 2 ms slower from the file that the linker has just written.
	installed := filepath.Join(b.TempDir(), "iva")
	ours.Run("cp", clitest.Binary(b, clitest.Iva), installed).OK()
	iva := contender{"iva", func(s *scope) cost {
		return measure(s, ours, func(m *meter) { checkIvaListing(s, m.run(installed, ivaList("--offline")...), true) })
	}}
	b.quick().compare("List ten from the cache", iva,
		contender{"Codex", func(s *scope) cost { return measure(s, theirs, (*meter).codexList) }},
		faster(3))
	b.quick().compare("List ten from the cache, Codex as npm installs it", iva,
		contender{"Codex through Node.js", func(s *scope) cost {
			return measure(s, theirs, func(m *meter) { m.codexListBy(clitest.Program(s, "codex")) })
		}},
		faster(3))
})
