package manifest

import (
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// checkRelations applies the rules that span several contributions.
func checkRelations(contributes node, id string) {
	checkCardSettings(contributes)
	checkRoles(contributes.coded(invalidService), id)
	panel := contributes.get("panel").coded(invalidPanel)
	hasPage := panel.get("entry").present()
	for _, key := range []string{"dock", "size"} {
		if docking := panel.get(key); docking.present() {
			docking.require(hasPage && contributes.get("service").get("surface").present(), "needs panel.entry and service.surface")
		}
	}
	if hasPage || !panel.Is(jsondoc.Object, jsondoc.Absent) {
		return
	}
	if section := contributes.get("statusSection"); section.isTrue() {
		section.coded("invalid-status-section").refuse("reuses panel.entry, which is not declared")
	}
	if action := contributes.get("links").get("action"); action.Text() == "open" {
		action.coded("invalid-links").refuse("opens panel.entry, which is not declared")
	}
	for _, n := range needingPage(contributes) {
		n.fail(rule.ExtensionNoPage, n.file.Value(n.Value), invalidPanel, "%s needs panel.entry", n.path)
	}
}

func checkRoles(contributes node, id string) {
	const longestID = 28
	provides := contributes.get("service").get("provides")
	for _, pair := range [][2]string{{"source-control", "sourceControl"}, {"notifications", "notifications"}, {"tracker", "tracker"}, {"quota", "quota"}} {
		role, block := pair[0], contributes.get(pair[1])
		switch provided := slices.Contains(provides.Strings(), role); {
		case provided && !block.present():
			provides.refuse("names %q, which needs %s", role, block.path)
		case !provided && block.present():
			block.refuse("needs %q in service.provides", role)
		case provided && len(id) > longestID:
			block.refuse("needs an extension id of at most %d characters", longestID)
		}
	}
	if tracker := contributes.get("tracker"); tracker.present() && contributes.get("sourceControl").present() {
		tracker.refuse("cannot stand beside sourceControl")
	}
}

// needingPage returns the contributions that nothing could serve in an extension without panel.entry.
func needingPage(contributes node) []node {
	get := contributes.get
	var refused []node
	refuseIf := func(n node, condition bool) {
		if condition && n.present() {
			refused = append(refused, n)
		}
	}
	refuseIf(get("page"), get("page").isTrue())
	refuseIf(get("attach"), get("attach").Literal() != "false")
	if get("background").present() {
		for _, action := range get("actions").items() {
			refuseIf(action, action.Get("mode").Text() != "background")
		}
		return refused
	}
	refuseIf(get("actions"), true)
	refuseIf(get("commands"), true)
	if anyPresent(get("statusSection").get("entry"), get("fileEditors"), get("blocks"), get("page").get("entry")) {
		return refused
	}
	refuseIf(get("capabilities"), len(get("capabilities").Items()) > 0)
	for _, key := range []string{"integration", "filesystem", "origins"} {
		refuseIf(get(key), true)
	}
	service := get("service")
	refuseIf(service, !anyPresent(
		service.get("provides"), service.get("surface"), service.get("keepRunning"), service.get("schedule"),
		get("statusSection").get("source"), get("sessionEvents"), get("mentions"), get("waits"),
	))
	return refused
}

func anyPresent(nodes ...node) bool { return slices.ContainsFunc(nodes, node.present) }
