package main

import "github.com/marketplace-index/marketplace-index/internal/clitest"

var _ = suite("cold", func(b *bench) {
	host := b.corpus()
	b.compare("Add ten, cold",
		contender{"iva", func(s *scope) cost {
			shell := clitest.On(s, host)
			spent := measure(s, shell, func(m *meter) { m.run(clitest.Iva, ivaAddTen()...) })
			// Offline, so that nothing can have been left for later.
			checkIvaListing(s, shell.Iva(ivaList("--offline")...), true)
			return spent
		}},
		contender{"Codex", func(s *scope) cost {
			shell := clitest.On(s, host)
			spent := measure(s, shell, (*meter).codexAddTen)
			measure(s, shell, (*meter).codexList)
			return spent
		}},
		faster(7), lessDisk(30), memoryUnder(200*megabyte))
})
