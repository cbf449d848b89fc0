// Package term writes to people. Text from a list passes through it, and so
// cannot move the cursor, retitle the window or reorder what is shown.
package term

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Clean spells out control and direction characters, line ends included.
func Clean(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	var clean strings.Builder
	for _, r := range text {
		if isUnsafe(r) {
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Shorten puts prose on one line of at most limit characters.
func Shorten(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit-1]) + "…"
}

// Quote makes text one word of a shell command, for commands that people copy.
func Quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Count writes a number with its noun: "1 entry", "2 entries".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// Age says how long ago something happened.
func Age(then time.Time) string {
	const day = 24 * time.Hour
	switch age := time.Since(then); {
	case then.IsZero():
		return "never"
	case age < -time.Minute:
		return "at " + then.UTC().Format(time.RFC3339) + ", ahead of this clock"
	case age < time.Minute:
		return Count(max(int(age.Seconds()), 0), "second", "seconds") + " ago"
	case age < time.Hour:
		return Count(int(age.Minutes()), "minute", "minutes") + " ago"
	case age < 2*day:
		return Count(int(age.Hours()), "hour", "hours") + " ago"
	default:
		return Count(int(age/day), "day", "days") + " ago"
	}
}
