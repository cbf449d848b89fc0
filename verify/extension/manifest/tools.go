package manifest

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func tool() shape {
	name := matching("a tool's name, with \"*\" only at its end", `[A-Za-z0-9_.:-]+\*?`)
	return loose(
		must("match", name.upTo(128)), may("name", text(1, 40)), may("icon", iconFile(ExtraIcon)),
		may("title", text(1, 200)), may("subtitle", text(1, 200)),
		may("output", oneOf("auto", "text", "json", "markdown", "code", "table", "card")),
		may("language", text(1, 32)), may("columns", list(text(1, 64), 1, 16)), may("card", card()),
	).then(onlyWith("language", "output", "code"), exactlyWith("columns", "output", "table"), exactlyWith("card", "output", "card"))
}

func card() shape {
	template := form{"a template whose placeholders, at least one, are all {output.…}", readsOutputOnly}.upTo(200)
	link := form{"one {output.…} placeholder, or an https URL around {output.…} and {settings.ID} placeholders that are whole labels of its host", isCardLink}.upTo(200)
	status := form{"1 to 64 characters", func(key string) bool { return key != "" && length(key) <= 64 }}
	return strict(
		may("label", template), may("title", template),
		may("status", strict(must("value", template), may("tones", record(status, oneOf("neutral", "info", "success", "warning", "error"), 0, 16)))),
		may("fields", list(strict(must("label", text(1, 40)), must("value", template)), 1, 8)),
		may("link", strict(must("label", text(1, 40)), must("url", link))),
	).then(someOf("label", "title", "status", "fields"))
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{(input|output|metadata|settings)((?:\.[\w-]+)*)\}`)
})

// reads returns the paths that a template reads, by their root.
func reads(template string) map[string][]string {
	paths := map[string][]string{}
	for _, match := range placeholder().FindAllStringSubmatch(template, -1) {
		paths[match[1]] = append(paths[match[1]], strings.TrimPrefix(match[2], "."))
	}
	return paths
}

func readsOutputOnly(template string) bool {
	paths := reads(template)
	return len(paths) == 1 && paths["output"] != nil
}

func isCardLink(template string) bool {
	paths := reads(template)
	if paths["output"] == nil || paths["input"] != nil || paths["metadata"] != nil || slices.ContainsFunc(paths["settings"], func(s string) bool { return !IsID(s) }) {
		return false
	}
	const mark = "\x00"
	marked := placeholder().ReplaceAllString(template, mark)
	if marked == mark {
		return true
	}
	host := strings.TrimPrefix(marked, "https://")
	if end := strings.IndexAny(host, `/?#\`); end >= 0 {
		host = host[:end]
	}
	joined := func(label string) bool { return label != mark && strings.Contains(label, mark) }
	return httpsURL.holds(strings.ReplaceAll(marked, mark, "x")) && !slices.ContainsFunc(strings.Split(host, "."), joined)
}

// checkCardSettings requires that a card's link reads only settings that exist and are not secret.
func checkCardSettings(contributes node) {
	open := map[string]bool{}
	for _, setting := range contributes.get("integration").get("settings").items() {
		open[setting.get("id").trimmed()] = !setting.get("secret").present()
	}
	for _, tool := range contributes.get("tools").coded("invalid-tools").items() {
		url := tool.get("card").get("link").get("url")
		for _, setting := range reads(url.Text())["settings"] {
			if !open[setting] {
				url.refuse("reads the setting %q, which integration.settings lacks or marks secret", setting)
			}
		}
	}
}
