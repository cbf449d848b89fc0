// Package secret recognises credentials in text and masks them.
//
// Masking writes one asterisk for each character, so columns stay true.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	secretWords = `token|secret|passw(?:or)?d|passphrase|api[-_]?key|(?:private|access|license)[-_]?key|[-_]key\b|authorization|credential|cookie`
	scheme      = `(?:(?:bearer|basic|token)\s+)?`
)

var (
	secretName = lazyRegexp(`(?i)` + secretWords)
	// A name such as TOKEN_FILE says where a secret is, not what it is.
	pointerName = lazyRegexp(`(?i)[-_](?:env|var|vars|url|uri|file|path|dir|id|name|endpoint|type|mode)$`)
	standIn     = lazyRegexp(`(?i)[${<%]|your|example|xxxx|change.?me|replace|placeholder|dummy|\.\.\.`)
	authScheme  = lazyRegexp(`(?i)^` + scheme)
	// The last group of each alternative is the secret.
	secretPlaces = lazyRegexp(`(?i)://([^/\s"']+)@` +
		`|[?&](?:key|auth|sig|signature)=([^&\s"'\\]+)` +
		`|--[\w-]*(?:` + secretWords + `)(?:"\s*,\s*"|\s+\\?["']?)([^\s"'\\]+)` +
		`|(?:` + secretWords + `)s?"\s*:\s*"` + scheme + `((?:[^"\\]|\\.)+)` +
		`|(?:` + secretWords + `)s?\\?["']?\s*[=:]\s*\\?["']?` + scheme + `([^\s"'&\\]+)` +
		`|(?:^|\s)(?:-u|--user)[\s=]+\\?["']?[^\s:"']+:([^/\s"'\\][^\s"'\\]*)` +
		`|bearer\s+([^\s"'\\]+)`)
	hints         = []string{"@", "token", "secret", "passw", "passp", "key", "auth", "sig", "credential", "cookie", "bearer", "-u"}
	tokenPrefixes = []string{
		"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk-", "sk_live_", "sk_test_", "rk_live_",
		"xoxb-", "xoxp-", "xapp-", "AKIA", "ASIA", "AIza", "npm_", "pypi-", "hf_", "eyJ",
	}
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// IsLiteral reports whether a variable or header holds a real credential, not a reference to one or an example.
func IsLiteral(name, value string) bool {
	const shortest = 12
	if standIn().MatchString(value) {
		return false
	}
	if MaskTokens(value) != value {
		return true
	}
	value = authScheme().ReplaceAllString(value, "")
	return secretName().MatchString(name) && !pointerName().MatchString(name) &&
		len(value) >= shortest && !strings.Contains(value, " ") && strings.ContainsAny(value, "0123456789")
}

// Mask hides whatever looks like a credential, by its shape or by what comes before it.
func Mask(text string) string {
	text = MaskTokens(text)
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, match := range secretPlaces().FindAllStringSubmatchIndex(text, -1) {
		start, end := lastGroup(match)
		if found := text[start:end]; found != "git" && !strings.HasPrefix(found, "$") {
			masked.WriteString(text[done:start] + Stars(found))
			done = end
		}
	}
	return masked.String() + text[done:]
}

func lastGroup(match []int) (start, end int) {
	for match[len(match)-1] < 0 {
		match = match[:len(match)-2]
	}
	return match[len(match)-2], match[len(match)-1]
}

// MaskArgs masks a command's arguments, where a flag and its secret may be neighbours.
func MaskArgs(args []string) []string {
	var masked []string
	for i, arg := range args {
		if i > 0 && isSecretFlag(args[i-1]) && !strings.HasPrefix(arg, "$") && !strings.HasPrefix(arg, "--") {
			arg = Stars(arg)
		}
		masked = append(masked, Mask(arg))
	}
	return masked
}

func isSecretFlag(arg string) bool {
	return strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") &&
		secretName().MatchString(arg) && !pointerName().MatchString(arg)
}

// MaskTokens hides only words in the shape of a well-known token. It suits prose, which [Mask] would garble.
func MaskTokens(text string) string {
	const shortest = 20
	var masked []byte
	for start, i := 0, 0; i <= len(text); i++ {
		if i < len(text) && inToken(text[i]) {
			continue
		}
		if i-start >= shortest && isToken(text[start:i]) {
			if masked == nil {
				masked = []byte(text)
			}
			copy(masked[start:], Stars(text[start:i]))
		}
		start = i + 1
	}
	if masked == nil {
		return text
	}
	return string(masked)
}

func inToken(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '-' || c == '.'
}

func isToken(word string) bool {
	// A name such as sk-learn-model-tuning has lower-case words where a token has a long random run.
	const randomRun = 12
	runs := strings.FieldsFunc(word, func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	return slices.ContainsFunc(tokenPrefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) }) &&
		slices.ContainsFunc(runs, func(run string) bool {
			return len(run) >= randomRun && strings.ContainsFunc(run, func(r rune) bool { return r < 'a' })
		})
}

// Stars returns one asterisk for each character of text.
func Stars(text string) string { return strings.Repeat("*", utf8.RuneCountInString(text)) }
