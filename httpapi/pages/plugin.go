package pages

import (
	"path"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/indexer"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

// pluginView shows every entry that a list declares under one name. It leaves out
// the time of the last check, so that its bytes last as long as the entry does.
type pluginView struct {
	frame
	Name      string
	Mark      mark
	List      listCard
	Entries   []entryView
	Namesakes []collisionView
}

type entryView struct {
	*cache.Entry
	Installs []install
	Actions  []action
	Prompts  []string
	Others   []verify.Finding
	Origin   origin
}

// KnowsPermissions tells an extension that asks for nothing from one that could not be read.
func (v entryView) KnowsPermissions() bool { return v.Permissions != nil }

// install is one client's verdict, with the reason for it or the way to act on it.
type install struct {
	verdict
	Converts bool
	Reason   *verify.Finding
	Command  command
}

// action is something that an installed entry would run or contact.
type action struct {
	Verb, Role, Name, Text string
	// Given names the variables and headers that it is handed.
	Given []string
}

func pluginPage(list *cache.Marketplace, entries []*cache.Entry, collisions []*indexer.Collision) (File, error) {
	name := entries[0].Name
	view := pluginView{frame: newFrame(pluginPath(list.Handle, name), "plugins", nameOf(name)), Name: nameOf(name), Mark: markOf(name)}
	view.List = listCardOf(view.Root, list)
	for _, e := range entries {
		view.Entries = append(view.Entries, entryViewOf(list, e))
	}
	view.Namesakes = namesakesOf(view.Root, holder{list.Handle, name}, entries[0].Tree, collisions)
	return view.file("plugin.html", view)
}

func entryViewOf(list *cache.Marketplace, e *cache.Entry) entryView {
	v := entryView{Entry: e, Actions: actionsOf(&e.Contents), Others: slices.Clone(e.Findings), Origin: entryOrigin(list, e)}
	for _, client := range clientsOf(e.Clients) {
		i := install{verdict: verdict{client.Title(), e.Clients[client]}, Converts: converts(client, e), Command: installCommand(client, list, e)}
		if reason, ok := verify.Reason(e.Result, client); ok {
			i.Reason = &reason
			v.Others = slices.DeleteFunc(v.Others, func(f verify.Finding) bool { return f.Rule == reason.Rule && f.Message == reason.Message })
		}
		v.Installs = append(v.Installs, i)
	}
	for _, file := range e.Contents.Commands {
		v.Prompts = append(v.Prompts, strings.TrimSuffix(path.Base(file), ".md"))
	}
	if e.Extension != nil {
		for _, name := range e.Extension.Commands {
			v.Prompts = append(v.Prompts, "/"+name)
		}
	}
	return v
}

func actionsOf(c *verify.Contents) (actions []action) {
	for _, s := range c.Servers {
		if s.URL != "" {
			actions = append(actions, action{"Contacts", "MCP server", s.Name, s.URL, s.Headers})
		} else {
			actions = append(actions, action{"Runs", "MCP server", s.Name, commandLine(s.Command, s.Args), s.Env})
		}
	}
	for _, s := range c.Services {
		actions = append(actions, action{"Runs", "Background service", s.Name, commandLine(s.Command, s.Args), nil})
	}
	for _, hook := range c.Hooks {
		actions = append(actions, action{Verb: "Runs", Role: "Hook", Text: hook})
	}
	if c.Code {
		actions = append(actions, action{Verb: "Runs", Role: "Code inside Iva's agent", Text: "sh.iva/"})
	}
	return actions
}

func commandLine(program string, args []string) string {
	words := []string{term.Quote(program)}
	for _, arg := range args {
		words = append(words, term.Quote(arg))
	}
	return strings.Join(words, " ")
}
