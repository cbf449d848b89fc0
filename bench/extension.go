package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

// No other program checks an extension. The peer is the least that Node.js takes for one of the checks: the script's syntax.
var _ = suite("extension", func(b *bench) {
	shell, node := clitest.New(b), clitest.Node(b, 20)
	shell.Index("init", "--kind", "extension", "small").OK()
	shell.Index("init", "--kind", "extension", "large").OK()
	gittest.Files{"large/panel/main.js": bundle(2 * megabyte)}.WriteInto(b, shell.Home)
	compare := func(work, folder string, limit time.Duration) {
		b.quick().compare(work,
			contender{"marketplace-index", func(s *scope) cost {
				return measure(s, shell, func(m *meter) { m.run(clitest.Index, "lint", folder).Says("0 errors").Omits("extension-script") })
			}},
			contender{"node --check", func(s *scope) cost {
				return measure(s, shell, func(m *meter) { m.run(node, "--check", folder+"/panel/main.js") })
			}},
			func(ours, _ cost) outcome {
				return outcome{"under " + duration(limit), duration(ours.wall), ours.wall < limit}
			})
	}
	compare("Lint one extension", "./small", 20*time.Millisecond)
	compare("Lint one extension with a 2 MB bundle", "./large", 150*time.Millisecond)
})

// bundle is dense code, as a minifier writes it, with no long strings to skim.
func bundle(size int) string {
	var code strings.Builder
	code.WriteString("(()=>{")
	for i := 0; code.Len() < size; i++ {
		fmt.Fprintf(&code, "var m%d=class{constructor(e){this.v=e}async r(e,t){for(let n of e)if(/^a+$/.test(n.id))await f%d({...t,n:`k${n}`});return e.map(n=>n*2)}};function f%[2]d(e){return e?.n??%[1]d}", i, i)
	}
	return code.String() + "})();"
}
