package gitconfig

import (
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Netrc is the login that ~/.netrc holds for u, or nil. Its default entry counts
// only for a host that the user chose, and no other host gets a login unencrypted.
func Netrc(u *url.URL, chosen bool) *url.Userinfo {
	text, err := os.ReadFile(expandHome("~/.netrc"))
	if err != nil || !chosen && u.Scheme != "https" {
		return nil
	}
	for _, m := range parseNetrc(strings.TrimPrefix(string(text), "\ufeff")) {
		here := m.isDefault && chosen || !m.isDefault && strings.EqualFold(m.name, u.Hostname())
		if here && (u.User == nil || u.User.Username() == m.login) {
			return url.UserPassword(m.login, m.password)
		}
	}
	return nil
}

type machine struct {
	name, login, password string
	isDefault             bool
}

var (
	netrcIgnored = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\s*#.*|^\s*macdef\s(?s:.*?)(?:\n\r?\n|\z)`)
	})
	netrcWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:\\.|[^"\\])*"|\S+`) })
)

func parseNetrc(text string) (machines []*machine) {
	current := &machine{}
	var field *string
	for _, word := range netrcWord().FindAllString(netrcIgnored().ReplaceAllString(text, ""), -1) {
		switch {
		case field != nil:
			if unquoted, err := strconv.Unquote(word); err == nil && word[0] == '"' {
				word = unquoted
			}
			*field, field = word, nil
		case word == "machine" || word == "default":
			current = &machine{isDefault: word == "default"}
			machines = append(machines, current)
			if !current.isDefault {
				field = &current.name
			}
		case word == "login":
			field = &current.login
		case word == "password":
			field = &current.password
		}
	}
	return machines
}
