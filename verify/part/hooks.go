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
		// The first fault costs the whole file, and in one written for another client the rest are its echoes.
		if violations := schema.CodexHooks.Check(root); len(violations) > 0 {
			violations[0].Report(r.Log, rule.HooksFile, file)
		}
		if r.Log.Loads() {
			hooks = append(hooks, r.events(file, root.Get("hooks"))...)
		}
	}
	return hooks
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
