package main

import "github.com/marketplace-index/marketplace-index/internal/clitest"

// At this scale Node's start is much of Codex's time, so Codex runs both without its launcher and with it.
var _ = suite("cached", func(b *bench) {
	host := b.corpus()
	ours, theirs := ivaWithTen(b, host), codexWithTen(b, host)
	iva := contender{"iva", func(s *scope) cost {
		return measure(s, ours, func(m *meter) { checkIvaListing(s, m.run(clitest.Iva, ivaList("--offline")...), true) })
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
