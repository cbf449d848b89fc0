package manifest

import (
	"slices"

	"github.com/marketplace-index/marketplace-index/verify/part"
)

// The blocks in this file describe a role that the extension's service plays for the host.

func switches(with func(string, shape) field, keys ...string) []field {
	fields := make([]field, len(keys))
	for i, key := range keys {
		fields[i] = with(key, boolean)
	}
	return fields
}

func scopes() shape { return list(text(1, 64), 0, 32) }

func roleToken(scopes field) shape {
	return strict(
		must("header", oneOf("authorization", "private-token")), must("scheme", oneOf("bearer", "token", "basic", "none")),
		may("username", boolean), scopes, may("createPath", apiPath.upTo(256)),
	).then(func(n node) {
		scheme := n.Get("scheme").Text()
		n.require((n.Get("header").Text() == "private-token") == (scheme == "none"), `must pair the header "private-token" with the scheme "none", and no other`)
		n.require((scheme == "basic") == n.get("username").isTrue(), `must pair "username": true with the scheme "basic", and no other`)
	})
}

func instances() shape {
	kind := must("kind", anything)
	return byKind(
		"fixed", strict(kind, must("origin", origin.check)),
		"user", strict(kind, must("label", text(1, 64)), may("placeholder", text(0, 256))),
	)
}

func notifications() shape {
	return strict(must("label", text(1, 64)), must("instances", instances()), must("token", roleToken(may("scopes", scopes()))))
}

func tracker() shape {
	endpoint := form{"an https URL, or a path that starts with \"/\"", func(s string) bool { return httpsURL.holds(s) || isAPIPath(s) }}.upTo(2048)
	filter := matching("up to 32 letters, digits and dashes, starting with a small letter", `[a-z][a-zA-Z0-9-]{0,31}`)
	abilities := switches(may, "multipleAccounts", "stateUpdate", "children", "labels", "priority", "projectMapping", "sessionComments")
	return strict(
		must("wire", integer(1, 1)), must("label", text(1, 64)), must("instances", instances()),
		must("auth", strict(
			may("token", roleToken(may("scopes", scopes()))),
			may("oauth", strict(must("authorizeUrl", endpoint), must("tokenUrl", endpoint), may("scopes", scopes()))),
		).then(someOf("token", "oauth"))),
		must("capabilities", strict(append(abilities, may("filters", strict(switches(may, "people", "priority")...)))...)),
		must("stateFilters", both(set(filter.check, 2, 16), func(n node) {
			n.require(slices.Equal(n.texts()[:2], []string{"open", "all"}), `must start with "open" and "all"`)
		})),
		must("identifier", identifierKind()),
		must("urls", strict(must("item", set(itemLink.check, 1, 8)))),
	)
}

func sourceControl() shape {
	prefix := form{"1 to 4 characters without spaces", func(s string) bool { return length(s) <= 4 && noSpaces.holds(s) }}.exact
	return strict(
		must("wire", integer(1, 1)), must("label", text(1, 64)),
		must("terminology", strict(must("changeRequest", oneOf("pullRequest", "mergeRequest", "change")), must("ci", oneOf("checks", "pipeline")))),
		must("referencePrefix", strict(must("changeRequest", prefix), must("issue", prefix))),
		must("repositoryPath", oneOf("owner/name", "namespace/name")),
		must("instances", gitInstances()),
		must("capabilities", gitAbilities()),
		may("login", strict(must("kind", oneOf("service")), must("hint", text(1, 2000)))),
		may("token", roleToken(must("scopes", scopes()))),
		must("transport", gitTransport()),
		must("limits", strict(
			must("commentMaxLength", integer(1, 1_000_000)), must("reviewerId", oneOf("numeric", "login")),
			must("labelsMax", integer(0, 100)), must("reviewersMax", integer(0, 50)),
		)),
		must("trackedItems", strict(must("batchLimit", integer(1, 50)))),
		must("presentation", gitPresentation()),
	).then(someOf("login", "token"), checkRepositoryLinks)
}

var noSpaces = matching("", `[^\s\v\pZ\x{feff}]+`)

func gitInstances() shape {
	fields := append(switches(must, "custom", "allowLoopbackHttp", "allowPort"), must("defaultInstances", set(origin.check, 0, 4)), must("placeholder", text(0, 256)))
	return strict(fields...).then(func(n node) {
		n.require(n.get("custom").isTrue() || len(n.Get("defaultInstances").Items()) > 0, `needs "custom": true or a default instance`)
	})
}

func gitAbilities() shape {
	methods := set(oneOf("merge", "squash", "rebase", "submit"), 1, 3).then(func(n node) {
		n.require(len(n.Items()) == 1 || !slices.Contains(n.Strings(), "submit"), `allows no other method beside "submit"`)
	})
	never := func(n node) { n.require(n.Literal() == "false", "must be false or an object") }
	fields := switches(may,
		"projects", "issues", "changeRequests", "draftChangeRequests", "draftConversion", "ci", "comments", "reviews",
		"state", "labels", "reviewers", "changeRequestPatch", "liveSummaries", "revisions",
	)
	return strict(append(fields, may("merge", either(never, strict(must("methods", methods)))), may("reviewModel", oneOf("verdict", "votes")))...)
}

func gitTransport() shape {
	kind, username := must("kind", anything), matching("up to 64 letters, digits and \"._-\"", `[\w.-]{1,64}`)
	return strict(
		must("httpsUsername", byKind("login", strict(kind), "fixed", strict(kind, must("value", username.exact)))),
		must("appendDotGitToHttpsClone", boolean),
	)
}

func gitPresentation() shape {
	drawing := matching("SVG path data", `[MmLlHhVvCcSsQqTtAaZz0-9eE.,\s+-]+`)
	file := form{"a path inside the repository", func(s string) bool { return part.IsMadeOf(s, "._/-") && !hasSegment(s, "", ".", "..") }}
	templates := list(text(1, unbounded), 0, 8)
	return strict(
		must("abbreviation", text(1, 8)), must("promptNoun", text(1, 64)), must("sharedNumberSpace", boolean),
		may("iconPath", both(drawing.exact, text(0, 8192))),
		must("urls", strict(must("changeRequest", templates), must("issue", templates))),
		must("features", strict(switches(may, "authorCanReview", "issueCloseReason", "submitRequirements")...)),
		must("changeRequestTemplates", list(file.upTo(256), 0, 8)),
	)
}

func checkRepositoryLinks(n node) {
	link := repositoryLink("{namespace+}")
	if n.Get("repositoryPath").Text() == "owner/name" {
		link = repositoryLink("{owner}")
	}
	urls := n.get("presentation").get("urls")
	changes := urls.get("changeRequest")
	for _, template := range changes.items() {
		link.check(template)
	}
	taken := changes.texts()
	for _, template := range urls.get("issue").items() {
		link.check(template)
		template.require(!slices.Contains(taken, template.trimmed()), "is also a template for change requests")
	}
}
