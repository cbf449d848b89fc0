package part

import (
	"slices"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/rule"
	"github.com/marketplace-index/marketplace-index/verify/schema"
)

func (r Reader) hooks(l Layout) []Hook {
	var hooks []Hook
	for _, source := range l.Hooks {
		r.Log = r.Log.Part()
		if !r.Log.Loads() {
			break
		}
		file, root := r.open(source, rule.HooksFile)
		if root == nil || root.Get("hooks").Is(jsondoc.Array) && len(root.Get("hooks").Items()) == 0 {
			continue
		}
		CheckHooks(r.Log, file, root)
		if r.Log.Loads() {
			hooks = append(hooks, r.events(file, root.Get("hooks"))...)
		}
	}
	return hooks
}

// CheckHooks reports whether Codex takes a set of hooks, and records why not. The first
// fault costs the whole set, and in one written for another client the rest are its echoes.
func CheckHooks(log rule.Log, file *rule.File, root *jsondoc.Value) bool {
	violations := schema.CodexHooks.Check(root)
	if len(violations) == 0 {
		return true
	}
	if first := violations[0]; first.Unknown && slices.Contains(schema.CodexEvents.Keys(), first.Path[0]) {
		log.Add(rule.HooksFile, file.Key(root.Get(first.Path[0])), `Codex reads the event %q only inside a wrapper: {"hooks": {…}}`, first.Path[0])
	} else {
		first.Report(log, rule.HooksFile, file)
	}
	return false
}

func (r Reader) events(file *rule.File, events *jsondoc.Value) []Hook {
	var hooks []Hook
	known := schema.CodexEvents.Keys()
	absent := slices.DeleteFunc(slices.Clone(known), func(event string) bool { return events.Get(event) != nil })
	for _, event := range events.Members() {
		if slices.Contains(known, event.Key) {
			hooks = append(hooks, r.handlers(file, event)...)
		} else if meant := rule.Nearest(event.Key, absent); meant != "" {
			r.Log.Misspelt(rule.HookSkipped, file, event, meant)
		} else {
			r.Log.Add(rule.HookSkipped, file.Key(event), "Codex has no event %q", event.Key)
		}
	}
	return hooks
}

func (r Reader) handlers(file *rule.File, event *jsondoc.Value) []Hook {
	var hooks []Hook
	for _, group := range event.Items() {
		if group.Get("hooks") == nil {
			r.Log.Add(rule.HookSkipped, file.Value(group), `this group of %q has no "hooks" array`, event.Key)
		}
		for _, handler := range group.Get("hooks").Items() {
			r.checkShell(file, handler.Get("command"))
			hooks = append(hooks, Hook{Event: event.Key, Command: handler.Get("command").Text()})
		}
	}
	return hooks
}
