package main

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// Codex installs from the clone that it made when the list was added, and checks nothing online.
var _ = suite("install", func(b *bench) {
	host := b.corpus()
	ours, theirs := ivaWithTen(b, host), codexWithTen(b, host)
	iva := func(name string, flags ...string) contender {
		return contender{name, func(s *scope) cost {
			spent := measure(s, ours, func(m *meter) { m.run(clitest.Iva, append([]string{"plugin", "add", "trace"}, flags...)...) })
			requireOne(s, filepath.Join(ours.DataDir, "custom/plugins/trace/plugin.json"))
			ours.Iva("plugin", "remove", "trace").OK()
			return spent
		}}
	}
	peer := contender{"Codex, from its clone", func(s *scope) cost {
		spent := measure(s, theirs, func(m *meter) { m.run(codex(s), "plugin", "add", "trace@iva-plugins") })
		requireOne(s, filepath.Join(theirs.Home, ".codex/plugins/cache/iva-plugins/trace/*/plugin.json"))
		theirs.Run(codex(s), "plugin", "remove", "trace@iva-plugins").OK()
		return spent
	}}
	b.quick().compare("Add trace, checking ten lists", iva("iva"), peer, within(400*time.Millisecond))
	b.quick().compare("Add trace offline", iva("iva --offline", "--offline"), peer, faster(1))
})

func within(limit time.Duration) target {
	return func(ours, _ cost) outcome {
		return outcome{fmt.Sprint("under ", limit), ours.wall.Round(time.Millisecond).String(), ours.wall < limit}
	}
}

func requireOne(t testenv.TB, pattern string) {
	if found, err := filepath.Glob(pattern); len(found) != 1 {
		t.Fatalf("want one %s, found %v (%v)", pattern, found, err)
	}
}
