package main

import "github.com/marketplace-index/marketplace-index/internal/clitest"

var _ = suite("cached", func(b *bench) {
	host := b.corpus()
	ours, theirs := ivaWithTen(b, host), codexWithTen(b, host)
	b.quick().compare("List ten from the cache",
		contender{"iva", func(s *scope) cost {
			return measure(s, ours, func(m *meter) { checkIvaListing(s, m.run(clitest.Iva, ivaList("--offline")...), true) })
		}},
		contender{"Codex", func(s *scope) cost { return measure(s, theirs, (*meter).codexList) }},
		faster(3))
})
