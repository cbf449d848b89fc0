package source

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Slug is the name of the folder in which Iva caches the list of this source string.
func Slug(text string) string {
	text = Redact(text)
	name := slugOther().ReplaceAllString(text, "-")
	name = strings.TrimLeft(slugDots().ReplaceAllString(name, "."), ".-")
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%.40s-%x", name, sum[:4])
}

// Redact removes the credentials from every URL in text. The user name of an
// ssh URL is no secret, and stays.
func Redact(text string) string {
	if strings.Contains(text, "@") && strings.Contains(text, "://") {
		text = userInfo().ReplaceAllStringFunc(text, withoutUserInfo)
	}
	if strings.Contains(text, "?") && strings.Contains(text, "://") {
		text = secretParameter().ReplaceAllString(text, "${1}REDACTED")
	}
	return text
}

// RedactJSON redacts each string of a JSON text on its own, so that the text stays JSON.
func RedactJSON(text []byte) []byte {
	return jsonString().ReplaceAllFunc(text, func(literal []byte) []byte {
		var value string
		if json.Unmarshal(literal, &value) != nil || Redact(value) == value {
			return literal
		}
		clean, _ := json.Marshal(Redact(value)) // a string always encodes
		return clean
	})
}

func withoutUserInfo(match string) string {
	scheme, info, _ := strings.Cut(match, "://")
	user, _, _ := strings.Cut(strings.TrimSuffix(info, "@"), ":")
	if strings.Contains(strings.ToLower(scheme), SSH) {
		return scheme + "://" + user + "@"
	}
	return scheme + "://"
}

var (
	jsonString = lazyRegexp(`"(?:[^"\\]|\\.)*"`)
	slugOther  = lazyRegexp(`[^A-Za-z0-9._-]+`)
	slugDots   = lazyRegexp(`\.+`)
	// The second form is a password with a raw slash, told from host:port/repo@ref
	// by a "port" that is no number.
	userInfo        = lazyRegexp(`[A-Za-z+]*://(?:[^/\s]*@|[^/\s:\[]*:\d*[^/\s\d][^/\s]*/[^\s@"',]*@)`)
	secretParameter = lazyRegexp(`(?i)([?&][\w-]*(?:token|secret|password|signature|sig|key|credential|auth)=)[^&\s"']+`)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
