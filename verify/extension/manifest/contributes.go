package manifest

import (
	"slices"
	"strings"
	"sync"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
)

var declarable = []string{"prompt", "sessions", "files", "model", "shells", "microphone"}

var contributions = sync.OnceValue(func() shape {
	return loose(
		may("panel", panel()),
		may("background", loose(must("entry", needed(htmlPath, Page)))).as("invalid-background"),
		may("attach", attach()).as("invalid-attach"),
		may("page", page()).as("invalid-page"),
		may("statusSection", statusSection()).as("invalid-status-section"),
		may("capabilities", list(oneOf(declarable...), 0, 8)).as("invalid-capabilities"),
		may("integration", integration()).as("invalid-integration"),
		may("service", service()).as(invalidService),
		may("filesystem", list(diskGlob.exact, 1, 16)).as("invalid-filesystem"),
		may("origins", set(frameOrigin.check, 1, 8)).as("invalid-origins"),
		may("actions", list(action(), 1, 8).then(unique("id"))).as("invalid-actions"),
		may("commands", list(loose(must("name", id.upTo(24)), may("description", text(1, 80))), 1, 8).then(unique("name"))).as("invalid-commands"),
		may("tools", list(tool(), 1, 16)).as("invalid-tools"),
		may("providerLogos", record(providerID, needed(logoPath, Logo), 1, 256)).as("invalid-provider-logos"),
		may("fileEditors", list(fileEditor(), 1, 8).then(unique("id"))).as("invalid-file-editors"),
		may("blocks", list(block(), 1, 4).then(unique("name"))).as("invalid-blocks"),
		may("links", links()).as("invalid-links"),
		may("skills", needed(anyPath, SkillsFolder)).as("invalid-skills"),
		may("opencodePlugin", needed(anyPath, PluginFolder)).as("invalid-opencode-plugin"),
		may("sessionEvents", served(sessionEvents())).as("invalid-session-events"),
		may("sessionControl", served(strict(may("content", onlyTrue), may("answers", onlyTrue)))).as("invalid-session-control"),
		may("instructions", served(onlyTrue)).as("invalid-instructions"),
		may("marks", served(onlyTrue)).as("invalid-marks"),
		may("mentions", served(strict(must("label", text(1, 40))))).as("invalid-mentions"),
		may("waits", served(list(wait(), 1, 8).then(unique("id")))).as("invalid-waits"),
		may("sourceControl", sourceControl()).as(invalidService),
		may("notifications", notifications()).as(invalidService),
		may("tracker", tracker()).as(invalidService),
		may("quota", strict(must("providers", set(providerID.check, 0, 16)))).as(invalidService),
	)
})

const (
	invalidPanel   = "invalid-panel"
	invalidService = "invalid-service"
)

func panel() shape {
	return loose(
		may("id", anything), may("name", anything), may("icon", anything),
		may("entry", needed(anyPath, Page)).as("invalid-panel-entry"),
		may("dock", oneOf("top", "bottom", "left", "right")).as(invalidPanel),
		may("size", integer(24, 480)).as(invalidPanel),
		may("mobile", onlyTrue).as(invalidPanel),
	)
}

func attach() shape {
	mode := oneOf("panel", "dialog")
	scalar := func(n node) {
		if !n.Is(jsondoc.Bool) {
			mode(n)
		}
	}
	return either(scalar, loose(must("mode", mode), may("entry", needed(anyPath, Page))).then(onlyWith("entry", "mode", "dialog")))
}

func trueOr(object shape) shape {
	return either(func(n node) { n.require(n.isTrue(), "must be true, an object, or left out") }, object)
}

func page() shape {
	return trueOr(loose(must("entry", needed(anyPath, Page)), may("title", text(1, 200)), may("mobile", onlyTrue)))
}

func statusSection() shape {
	return trueOr(loose(
		may("entry", needed(htmlPath, Page)),
		may("source", served(strict(must("path", apiPath.upTo(2000)), may("interval", integer(1000, 60_000))))),
		may("title", text(1, 60)), may("height", integer(24, 480)),
		may("defaultExpanded", boolean), may("requiresProject", boolean),
	).then(someOf("entry", "source")))
}

func integration() shape {
	fieldName := matching("a field's name, such as \"login\" or \"user.name\"", `[A-Za-z]\w*(\.[A-Za-z]\w*)*`)
	account := may("account", loose(must("path", apiPath.check), must("name", fieldName.check)))
	words := text(1, unbounded)
	return loose(
		must("name", words), must("description", words),
		may("token", loose(must("apiOrigin", origin.check), may("scheme", oneOf("raw", "bearer", "basic")), may("usernameLabel", text(1, 64)), account)),
		may("oauth", loose(
			must("authorizeUrl", httpsURL.check), must("tokenUrl", httpsURL.check), must("apiOrigin", origin.check),
			may("scopes", list(words, 0, unbounded)), account,
		)),
		may("host", loose(must("provider", oneOf("linear")))),
		may("settings", list(loose(must("id", id.check), must("label", words), may("secret", onlyTrue)), 0, unbounded)),
	).then(func(n node) {
		ways := slices.DeleteFunc([]string{"token", "oauth", "host"}, func(key string) bool { return n.Get(key) == nil })
		n.require(len(ways) == 1, "needs exactly one of: token, oauth, host")
	})
}

func action() shape {
	return loose(
		must("id", id.upTo(64)), must("label", text(1, 40)), may("icon", iconFile(ExtraIcon)),
		must("where", oneOf("message", "session", "selection", "file", "diff")),
		may("mode", oneOf("open", "background")),
		may("roles", list(oneOf("user", "assistant"), 1, 2)),
		may("payload", list(oneOf("messages"), 0, 1)),
		may("display", oneOf("label", "icon", "both")),
	).then(onlyWith("roles", "where", "message"), onlyWith("payload", "where", "session"), onlyWith("display", "where", "selection"))
}

func fileEditor() shape {
	return loose(
		must("id", id.check), must("title", text(1, 60)), must("match", list(nameGlob.check, 1, 16)),
		must("entry", needed(htmlPath, Page)), may("content", oneOf("text", "binary")),
	)
}

func block() shape {
	name := matching("2 to 32 letters and digits, starting with a capital", `[A-Z][A-Za-z0-9]{1,31}`)
	argument := matching("up to 32 letters and digits, starting with a small letter", `[a-z][A-Za-z0-9]{0,31}`)
	return strict(
		must("name", name.check), must("description", text(1, 120)), must("args", set(argument.check, 0, 8)),
		must("entry", needed(htmlPath, Page)), may("height", integer(24, 960)), may("answers", boolean),
	)
}

func identifierKind() shape { return oneOf("key-number", "number", "short-code") }

func links() shape {
	key := matching("up to 32 capitals, digits and underscores, starting with a capital", `[A-Z][A-Z0-9_]{0,31}`)
	return strict(
		must("action", oneOf("open", "attach")),
		may("identifier", strict(must("keys", set(key.check, 1, 8)))),
		may("urls", strict(must("origin", linkOrigin.check), must("identifier", identifierKind()), must("item", set(itemLink.check, 1, 8)))),
	).then(someOf("identifier", "urls"), checkAttachedLinks)
}

// checkAttachedLinks requires that a chip can be given a link from an identifier alone.
func checkAttachedLinks(n node) {
	if n.Get("action").Text() != "attach" {
		return
	}
	urls := n.get("urls")
	fillable := func(template string) bool { return !strings.Contains(template, "{segment") }
	n.require(slices.ContainsFunc(urls.get("item").texts(), fillable), `with "action": "attach" needs a template in urls.item that has no {segment} or {segments+}`)
	if kind := urls.get("identifier"); kind.Text() == "number" && n.Get("identifier") != nil {
		kind.refuse("cannot be \"number\" beside identifier.keys: a key such as PROJ-12 is no number")
	}
}
