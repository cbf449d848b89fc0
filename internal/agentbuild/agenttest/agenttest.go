// Package agenttest makes a real eve project, and plugins with code for it.
package agenttest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

// Project returns the folder of a bare agent that needs no model key. Without Node.js 24 and eve, the test skips.
func Project(t *testing.T) string {
	t.Helper()
	clitest.Node(t, 24)
	clitest.NodePackage(t, "typescript")
	folder := gittest.Files{
		"package.json":          `{"name": "agent", "private": true, "type": "module", "dependencies": {"eve": "0.30.8"}}`,
		"agent/instructions.md": "Help.\n",
		"agent/agent.ts": `import { defineAgent } from "eve";
export default defineAgent({ model: "openai/gpt-5", modelContextWindowTokens: 100000 });`,
	}.Write(t)
	if err := os.Symlink(filepath.Dir(clitest.NodePackage(t, "eve")), filepath.Join(folder, "node_modules")); err != nil {
		t.Fatal(err)
	}
	return folder
}

// Tool is the source file of the one tool of a [Plugin]; the agent calls it NAMESPACE__forecast.
const Tool = "sh.iva/extension/tools/forecast.ts"

// Plugin is a plugin with code, whose one setting is an optional "city".
func Plugin(name string) gittest.Files {
	return gittest.Manifest(name, "1.0.0", "sh.iva").With(gittest.Files{
		"sh.iva/package.json": `{"name": "` + name + `", "version": "1.0.0", "type": "module", "peerDependencies": {"eve": "*", "zod": "*"},
			"eve": {"extension": {"source": "./extension", "dist": "./dist/extension"}}}`,
		"sh.iva/tsconfig.json": `{"compilerOptions": {"module": "esnext", "moduleResolution": "bundler", "target": "es2022",
			"strict": true, "skipLibCheck": true, "types": ["node"]}, "include": ["extension"]}`,
		"sh.iva/extension/extension.ts": `import { defineExtension } from "eve/extension";
import { z } from "zod";
export default defineExtension({ config: z.object({ city: z.string().optional() }) });`,
		Tool: `import { defineTool } from "eve/tools";
import { z } from "zod";
import extension from "../extension";
export default defineTool({ description: "Forecast.", inputSchema: z.object({}), execute: async () => extension.config.city ?? "" });`,
	})
}

// Summary is eve's own account of what a built version has mounted.
func Summary(t *testing.T, version string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(version, ".eve", "agent-summary.json"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
