package extension

import (
	"bytes"
	"errors"
	"regexp"
	"runtime"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Scripts names the files that [Check.ReadScripts] reads.
func (c *Check) Scripts() []string { return c.resolved(c.scripts) }

// ReadScripts checks the scripts that the pages load.
func (c *Check) ReadScripts() {
	for _, name := range c.scripts {
		if file := c.read(name); file != nil {
			c.checkScript(file, 0, len(file.Data), false)
		}
	}
}

// obstacle is something in a script that the sandboxed frame cannot run.
type obstacle struct {
	rule    *rule.Rule
	message prose
	// pattern finds it in the text, since the syntax tree keeps no positions.
	pattern string
	// inModules tells that it stops an inline module too, which runs as long as it fetches nothing.
	inModules bool
}

var (
	staticImport  = &obstacle{rule.ExtensionModule, "the script still has an import", `import(\s*[{*"']|\s+[\w$]+\s*(,|from\b))`, true}
	exports       = &obstacle{rule.ExtensionModule, "the script is an ES module: it has an export", `export(\s*[{*]|\s+(default|const|let|var|function|class|async)\b)`, false}
	importMeta    = &obstacle{rule.ExtensionModule, "the script is an ES module: it uses import.meta", `import\s*\.\s*meta`, false}
	topLevelAwait = &obstacle{rule.ExtensionModule, "the script is an ES module: it awaits outside any function", `(?m)^(\S.*)?\bawait\b`, false}
	requires      = &obstacle{rule.ExtensionModule, "the script still has an import: it calls require, which browsers lack", `require\s*\(`, true}
	lazyImport    = &obstacle{rule.ExtensionScript, "the script calls import(), which fails in the frame", "import\\s*\\(\\s*[\"']", true}
)

// checkScript reports the first obstacle of each kind in a span of a file.
func (c *Check) checkScript(file *rule.File, start, end int, module bool) {
	code := file.Data[start:end:end]
	// All of a growing syntax tree is live, so collecting meanwhile frees nothing and costs a third
	// of the time. Memory that is held but never touched puts the next collection off.
	const treePerByte, mostHeld = 16, 32 << 20
	defer runtime.KeepAlive(make([]byte, min(treePerByte*len(code), mostHeld)))
	tree, err := js.Parse(parse.NewInputBytes(code), js.Options{})
	var obstacles []*obstacle
	switch syntax, _ := errors.AsType[*parse.Error](err); {
	case err == nil:
		obstacles = obstaclesIn(tree, code)
	case syntax != nil && !strings.HasPrefix(syntax.Message, "too many nested"):
		c.log.Add(rule.ExtensionScript, file.At(start+offsetOf(code, syntax.Line, syntax.Column)), "the script does not parse: %s", syntax.Message)
		fallthrough
	default:
		obstacles = obstaclesAtTheEnds(code)
	}
	for _, found := range obstacles {
		if found.inModules || !module {
			c.log.Add(found.rule, file.At(start+found.offset(code)), "%s", found.message)
		}
	}
}

func (o *obstacle) offset(code []byte) int {
	// A pattern that began with \b would lose the quick search for its first word.
	const candidates = 20
	for _, match := range regexp.MustCompile(o.pattern).FindAllIndex(code, candidates) {
		if at := match[0]; at == 0 || !part.IsMadeOf(string(code[at-1:at]), "_$.") {
			return at
		}
	}
	return 0
}

// obstaclesAtTheEnds serves a script that the parser gave up on, as it does on a chain of over
// 1,000 operators, which minifiers do write. A bundled module starts with its imports and ends with its exports.
func obstaclesAtTheEnds(code []byte) (found []*obstacle) {
	const end = 64 << 10
	if regexp.MustCompile(`\A(\s|//.*|(?s:/\*.*?\*/))*` + staticImport.pattern).Match(code[:min(len(code), end)]) {
		found = append(found, staticImport)
	}
	if regexp.MustCompile(`\bexport\s*\{[^{}]*\};?(\s|//.*)*\z`).Match(code[max(len(code)-end, 0):]) {
		found = append(found, exports)
	}
	return found
}

func offsetOf(code []byte, line, column int) int {
	offset := 0
	for text := range bytes.Lines(code) {
		if line--; line == 0 {
			characters := bytes.Runes(text)
			return offset + len(string(characters[:min(max(column-1, 0), len(characters))]))
		}
		offset += len(text)
	}
	return offset
}

// survey collects a script's obstacles.
type survey struct {
	found []*obstacle
	seen  map[*obstacle]bool
	// functions is how many the walk is inside.
	functions int
	// thorough takes the walk into functions.
	thorough bool
}

func obstaclesIn(tree *js.AST, code []byte) []*obstacle {
	s := &survey{seen: map[*obstacle]bool{}, thorough: mayImport(code)}
	for _, statement := range tree.List {
		s.topLevel(statement)
	}
	js.Walk(s, tree)
	return s.found
}

// mayImport looks for the text of import() and import.meta, without which nothing inside a function matters.
func mayImport(code []byte) bool {
	for found := true; found; {
		_, code, found = bytes.Cut(code, []byte("import"))
		if next := bytes.TrimLeft(code, " \t\r\n"); len(next) > 0 && (next[0] == '(' || next[0] == '.') {
			return true
		}
	}
	return false
}

func (s *survey) note(o *obstacle, present bool) {
	if present && !s.seen[o] {
		s.seen[o], s.found = true, append(s.found, o)
	}
}

// topLevel looks for require only where it always runs: bundles often call it behind a test for Node.
func (s *survey) topLevel(statement js.IStmt) {
	switch statement := statement.(type) {
	case *js.ImportStmt:
		s.note(staticImport, true)
	case *js.ExportStmt:
		s.note(exports, true)
	case *js.ExprStmt:
		s.note(requires, callsRequire(statement.Value))
	case *js.VarDecl:
		for _, binding := range statement.List {
			s.note(requires, callsRequire(binding.Default))
		}
	}
}

func callsRequire(expression js.IExpr) bool {
	call, ok := expression.(*js.CallExpr)
	if !ok {
		return false
	}
	callee, ok := call.X.(*js.Var)
	return ok && string(callee.Data) == "require" && callee.Decl == js.NoDecl
}

// Enter is part of [js.IVisitor].
func (s *survey) Enter(node js.INode) js.IVisitor {
	switch node := node.(type) {
	case *js.FuncDecl, *js.ArrowFunc, *js.MethodDecl:
		if !s.thorough {
			return nil
		}
		s.functions++
	case *js.ImportMetaExpr:
		s.note(importMeta, true)
	case *js.UnaryExpr:
		s.note(topLevelAwait, node.Op == js.AwaitToken && s.functions == 0)
	case *js.ForOfStmt:
		s.note(topLevelAwait, node.Await && s.functions == 0)
	case *js.CallExpr:
		s.note(lazyImport, importsAFile(node))
	}
	return s
}

// Exit is part of [js.IVisitor].
func (s *survey) Exit(node js.INode) {
	switch node.(type) {
	case *js.FuncDecl, *js.ArrowFunc, *js.MethodDecl:
		s.functions--
	}
}

// importsAFile passes over computed names, which may be blobs, and Node's modules, which a browser's branch never reaches.
func importsAFile(call *js.CallExpr) bool {
	callee, ok := call.X.(*js.LiteralExpr)
	if !ok || callee.TokenType != js.ImportToken || len(call.Args.List) == 0 {
		return false
	}
	name, ok := call.Args.List[0].Value.(*js.LiteralExpr)
	return ok && name.TokenType == js.StringToken && !hasPrefix(strings.Trim(string(name.Data), `"'`), "node:", "data:")
}
