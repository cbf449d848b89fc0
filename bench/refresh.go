package main

import "github.com/marketplace-index/marketplace-index/internal/clitest"

var _ = suite("refresh", func(b *bench) {
	host := b.corpus()
	ours, theirs := ivaWithTen(b, host), codexUpToDate(b, host)
	b.quick().compare("Refresh ten, unchanged, and list",
		contender{"iva", func(s *scope) cost {
			return measure(s, ours, func(m *meter) { checkIvaListing(s, m.run(clitest.Iva, ivaList()...), false) })
		}},
		contender{"Codex", func(s *scope) cost {
			return measure(s, theirs, func(m *meter) { m.codexRefreshAndList() })
		}},
		faster(8))
})
