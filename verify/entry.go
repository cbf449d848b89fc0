package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/part"
	"github.com/marketplace-index/marketplace-index/verify/plugin"
	"github.com/marketplace-index/marketplace-index/verify/rule"
	"github.com/marketplace-index/marketplace-index/verify/schema"
)

// Entry is one item of a list's `plugins`.
type Entry struct {
	// Name is `plugins[N]` for an entry that has none.
	Name   string
	Target Target
	// JSON is the entry as written, credentials included.
	JSON *jsondoc.Value

	file     *rule.File
	findings []Finding
	// path is the value that names the plugin's folder, if one does.
	path *jsondoc.Value
	// beyondIvaCLI says what about the source Iva's own CLI does not read.
	beyondIvaCLI string
}

// claim is a name as one client has given it out.
type claim struct {
	client Client
	name   string
}

var entryKeys = []string{"name", "source", "policy", "category", "description", "version", "keywords", "interface"}

func (l *List) readEntry(index int, value *jsondoc.Value, taken map[claim]bool) *Entry {
	e := &Entry{
		Name:   cmp.Or(part.NameIn(value), fmt.Sprintf("plugins[%d]", index)),
		Target: Target{Kind: TargetNone}, JSON: value, file: l.JSON,
	}
	log := rule.NewLog(clients...)
	if value.Is(jsondoc.Object) {
		usable := log.Part()
		e.checkName(usable)
		l.readSource(e, usable)
		e.claimName(usable, taken)
		e.checkKeys(log.For(Codex))
		e.checkPolicy(log.For(Codex), value.Get("policy"))
	} else {
		log.Add(rule.EntryShape, l.JSON.Value(value), "an entry must be an object, not %s", value.Kind())
	}
	e.findings = log.Findings()
	return e
}

func (e *Entry) checkName(log rule.Log) {
	if log.Want(rule.EntryShape, e.file, e.JSON, "name", jsondoc.String) {
		name := e.JSON.Get("name")
		refusing(log, isIvaListName(name.Text()), part.IsCodexName(name.Text())).
			Add(rule.EntryName, e.file.Value(name), "an entry cannot be named %q", name.Text())
	}
}

// claimName gives a name, in each client, to the first entry that the client does not skip.
func (e *Entry) claimName(log rule.Log, taken map[claim]bool) {
	var shadowed []Client
	for _, client := range clients {
		skips := func(f Finding) bool { return f.Effects[client] == SkipsEntry }
		switch key := (claim{client, e.Name}); {
		case slices.ContainsFunc(log.Findings(), skips):
		case taken[key]:
			shadowed = append(shadowed, client)
		default:
			taken[key] = true
		}
	}
	log.For(shadowed...).Add(rule.EntryDuplicate, e.file.Value(e.JSON.Get("name")), "an earlier entry is also named %q", e.Name)
}

func (e *Entry) checkKeys(log rule.Log) {
	log.Want(rule.EntryShape, e.file, e.JSON, "category", jsondoc.String, jsondoc.Null, jsondoc.Absent)
	log.CheckRepeats(rule.EntryShape, e.file, e.JSON, "name", "source", "policy", "category")
	log.CheckSpelling(e.file, e.JSON, entryKeys, "name", "source")
}

func (e *Entry) checkPolicy(log rule.Log, policy *jsondoc.Value) {
	if policy == nil || isEmptyArray(policy) || !schema.Policy.Report(log, rule.PolicyInvalid, e.file, policy) {
		return
	}
	keys := schema.Policy.Keys()
	log.CheckRepeats(rule.PolicyInvalid, e.file, policy, keys...)
	log.CheckSpelling(e.file, policy, keys)
	installation, products := policy.Get("installation"), policy.Get("products")
	switch names := products.Strings(); {
	case installation.Text() == "NOT_AVAILABLE":
		log.Add(rule.PolicyUnavailable, e.file.Value(installation), "the policy marks the entry NOT_AVAILABLE")
	case !products.Unset() && !slices.Contains(names, "codex") && !slices.Contains(names, "CODEX"):
		log.Add(rule.PolicyUnavailable, e.file.Value(products), "the policy's products do not include codex")
	}
}

// standIn returns the entry as the plugin package takes it. A nil entry stands in for nothing.
func (e *Entry) standIn() plugin.Entry {
	if e == nil {
		return plugin.Entry{}
	}
	return plugin.Entry{File: e.file, Value: e.JSON}
}
