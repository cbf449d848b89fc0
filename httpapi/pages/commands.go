package pages

import (
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/internal/convert"
	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify"
)

// command is shell text to copy.
type command struct{ Client, Text string }

// newCommand chains the steps: if the list cannot be added, a namesake must not be installed instead.
func newCommand(client verify.Client, steps ...string) command {
	return command{client.Title(), strings.Join(steps, " &&\n")}
}

// listCommands add the list to each client that installs any of it.
func listCommands(list *cache.Marketplace) (commands []command) {
	for _, client := range clientsOf(list.Counts.Installable) {
		if steps := addList(client, list); len(steps) > 0 && list.Counts.Installable[client] > 0 {
			commands = append(commands, newCommand(client, steps...))
		}
	}
	// Extensions come from Iva's lists too.
	return slices.CompactFunc(commands, func(a, b command) bool { return a.Text == b.Text })
}

// addList has no steps for a list whose source is withheld.
func addList(client verify.Client, list *cache.Marketplace) []string {
	from, err := source.Parse(list.Source)
	switch {
	case err != nil:
		return nil
	case client != verify.Codex:
		return []string{"iva plugin marketplace add " + operand(list.Source)}
	}
	const add = "codex plugin marketplace add "
	if from.Folder != "" {
		return []string{add + operand(from.Folder)}
	}
	if from.Dir == "" && !from.Local() && !strings.HasPrefix(from.URL, source.Git+"://") {
		step := add + operand(from.At("", "").String())
		if from.Ref != "" {
			step += " --ref " + term.Quote(from.Ref)
		}
		return []string{step}
	}
	// Codex reads a remote list only at the root of a repository, and only over http or ssh.
	clone := "list-" + list.Handle[:8]
	steps := []string{"git clone " + operand(from.URL) + " " + clone}
	if from.Ref != "" {
		steps = append(steps, "git -C "+clone+" checkout "+term.Quote(from.Ref))
	}
	return append(steps, add+term.Quote("./"+clone+"/"+from.Dir))
}

// installCommand has no text if the client cannot get the entry.
func installCommand(client verify.Client, list *cache.Marketplace, e *cache.Entry) command {
	var step string
	switch {
	case converts(client, e):
		step = "iva plugin add --convert " + ivaName(list, e)
	case e.Clients[client] != verify.Yes:
		return command{}
	case client == verify.Codex:
		step = "codex plugin add " + operand(e.Name+"@"+list.Name)
	case client == verify.OpenChamber:
		step = "iva extension add " + ivaName(list, e)
	default:
		step = "iva plugin add " + ivaName(list, e)
	}
	return newCommand(client, append(addList(client, list), step)...)
}

func converts(client verify.Client, e *cache.Entry) bool {
	return client == verify.Iva && e.Clients[client] == verify.No && convert.Cures(e.Result)
}

// ivaName falls back on the list's handle where its name would mean something else, or cannot be typed.
func ivaName(list *cache.Marketplace, e *cache.Entry) string {
	if cache.IsListName(list.Name) && term.Quote(list.Name) == list.Name {
		return operand(e.Name + "@" + list.Name)
	}
	return operand(e.Name + "@" + list.Handle)
}

// operand makes text one shell word that no program takes for an option.
func operand(text string) string {
	if strings.HasPrefix(text, "-") {
		return "-- " + term.Quote(text)
	}
	return term.Quote(text)
}
