package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Permission is one line of the host's approval dialog.
type Permission struct {
	Name     string `json:"name"`
	Sentence string `json:"sentence"`
	// Scope is all that the host records with the grant, as a sorted set.
	Scope []string `json:"scope,omitempty"`
}

// String returns the sentence, followed by the scope.
func (p Permission) String() string {
	if len(p.Scope) == 0 {
		return p.Sentence
	}
	return strings.TrimSuffix(p.Sentence, ".") + ": " + strings.Join(p.Scope, ", ")
}

// AllPermissions returns the names that a [Permission] can have, in the host's order.
func AllPermissions() []string {
	return append(slices.Clone(declarable), "conversation", "service", "network", "filesystem", "origins", "transcript",
		"sessionControl", "sessionAnswers", "instructions", "skills", "opencodePlugin", "opencode", "links", "wake", "marks")
}

// Names returns the names of permissions. It is nil only for nil.
func Names(permissions []Permission) []string {
	if permissions == nil {
		return nil
	}
	names := make([]string, len(permissions))
	for i, p := range permissions {
		names[i] = p.Name
	}
	return names
}

// Reapproval returns those of next for which the host asks again a user who
// approved last: the new ones, and those whose scope differs, even by narrowing.
func Reapproval(last, next []Permission) []Permission {
	return slices.DeleteFunc(slices.Clone(next), func(p Permission) bool {
		return slices.ContainsFunc(last, func(old Permission) bool { return old.Name == p.Name && slices.Equal(old.Scope, p.Scope) })
	})
}

func permissionsOf(contributes node) []Permission {
	get := contributes.get
	permissions := []Permission{}
	add := func(asked bool, name, sentence string, scope ...string) {
		if !asked {
			return
		}
		for i, item := range scope {
			scope[i] = rule.Clip(item, longestScope)
		}
		permissions = append(permissions, Permission{name, sentence, slices.Compact(slices.Sorted(slices.Values(scope)))})
	}
	declared := func(name, sentence string) { add(slices.Contains(get("capabilities").Strings(), name), name, sentence) }
	implied := func(by node, name, sentence string, scope ...string) { add(by.present(), name, sentence, scope...) }
	readsMessages := func(action node) bool { return len(action.Get("payload").Items()) > 0 }
	events, control := get("sessionEvents"), get("sessionControl")

	declared("prompt", "Sends messages in your sessions.")
	declared("sessions", "Sees your projects and sessions, and starts sessions.")
	declared("files", "Reads and writes files in the open project.")
	declared("model", "Generates text with your small model, at your cost.")
	declared("shells", "Sees and stops the shell commands that agents run.")
	declared("microphone", "Uses your microphone.")
	add(slices.ContainsFunc(get("actions").items(), readsMessages), "conversation", "Reads a whole conversation when you run its action.")
	implied(get("service"), "service", "Runs a program on this computer with your full access and no sandbox.", serviceScope(contributes)...)
	implied(get("integration"), "network", "Calls an outside service with the account that you connect.", networkScope(get("integration"))...)
	implied(get("filesystem"), "filesystem", "Reads and writes files outside the project.", get("filesystem").Strings()...)
	implied(get("origins"), "origins", "Exchanges data directly with other sites.", get("origins").texts()...)
	add(anyPresent(events.get("content"), control.get("content")), "transcript", "Reads what agents say and ask in your sessions.")
	implied(control, "sessionControl", "Starts sessions and sends to them, with no window open.")
	implied(control.get("answers"), "sessionAnswers", "Answers agents' questions and permission requests for you.")
	implied(get("instructions"), "instructions", "Adds to the instructions that agents read.")
	implied(get("skills"), "skills", "Gives its skills to every agent.")
	implied(get("opencodePlugin"), "opencodePlugin", "Runs a plugin inside OpenCode, with your full access.")
	add(slices.Contains(get("service").Get("provides").Strings(), "opencode"), "opencode", "Reads OpenCode's sessions, messages and projects.")
	implied(get("links"), "links", "Handles identifiers and links in chat.", linkScope(get("links"))...)
	implied(get("waits"), "wake", "Wakes an agent when something that it waits for happens.", column(get("waits"), "id")...)
	implied(get("marks"), "marks", "Puts marks on the sidebar's rows.")
	return permissions
}

const longestScope = 2100

// scope collects what a grant covers, each item after a word that says what it is.
type scope []string

func (s *scope) add(label string, values ...string) {
	for _, value := range values {
		if value != "" {
			*s = append(*s, label+" "+value)
		}
	}
}

func (s *scope) flag(n node, label string) {
	if n.present() && n.Literal() != "false" {
		*s = append(*s, label)
	}
}

func column(list node, key string) []string {
	var values []string
	for _, item := range list.items() {
		values = append(values, item.get(key).trimmed())
	}
	return values
}

func serviceScope(contributes node) scope {
	var s scope
	get, service := contributes.get, contributes.get("service")
	s.add("runs", service.get("permissions").get("exec").texts()...)
	for _, socket := range service.get("permissions").get("sockets").items() {
		s.add("socket", cmp.Or(socket.trimmed(), socket.get("id").trimmed()))
	}
	s.flag(service.get("keepRunning"), "always on")
	for _, run := range service.get("schedule").items() {
		s.add("schedule", trim(run.get("id").trimmed()+" "+run.get("cron").trimmed()+" "+run.get("timezone").trimmed()))
	}
	s.flag(get("mentions"), "mentions")
	s.add("event", get("sessionEvents").get("events").texts()...)
	s.flag(get("sessionEvents").get("content"), "events with content")
	s.flag(get("sessionControl"), "session control")
	s.flag(get("sessionControl").get("content"), "session control with content")
	return append(s, roleScope(contributes)...)
}

func roleScope(contributes node) scope {
	var s scope
	hosts := contributes.get("sourceControl").get("instances")
	s.add("git host", hosts.get("defaultInstances").texts()...)
	s.flag(hosts.get("custom"), "any git host")
	for _, role := range []string{"notifications", "tracker"} {
		if at := contributes.get(role).get("instances"); at.present() {
			s.add(role+" at", cmp.Or(at.get("origin").trimmed(), "an address that you give"))
		}
	}
	tracker := contributes.get("tracker")
	s.addOAuth(tracker.get("auth").get("oauth"))
	s.add("tracker link", tracker.get("urls").get("item").texts()...)
	s.flag(contributes.get("quota"), "usage figures")
	s.add("credentials of", contributes.get("quota").get("providers").texts()...)
	return s
}

func (s *scope) addOAuth(oauth node) {
	s.add("sign-in at", oauth.get("authorizeUrl").trimmed())
	s.add("tokens from", oauth.get("tokenUrl").trimmed())
}

func networkScope(integration node) scope {
	oauth := integration.get("oauth")
	s := scope{cmp.Or(oauth.get("apiOrigin").trimmed(), integration.get("token").get("apiOrigin").trimmed(), "https://api.linear.app")}
	s.addOAuth(oauth)
	return s
}

func linkScope(links node) scope {
	var s scope
	urls := links.get("urls")
	s.add("action", links.get("action").trimmed())
	s.add("key", links.get("identifier").get("keys").texts()...)
	s.add("origin", urls.get("origin").trimmed())
	s.add("identifier", urls.get("identifier").trimmed())
	s.add("link", urls.get("item").texts()...)
	return s
}
