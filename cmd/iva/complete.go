package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/internal/catalog"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/term"
)

// completeOffered completes from the cache alone. What begins like a path is left to the shell.
func (a *app) completeOffered(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if strings.IndexAny(typed, "./~") == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	return a.complete(cmd, typed, func(dir datadir.Dir) (map[string]string, error) {
		lists, err := catalog.Open(catalog.Options{Dir: dir, Offline: true, Warn: func(string) {}})
		if err != nil {
			return nil, err
		}
		defer lists.Close()
		return lists.Names(cmd.Context())
	})
}

func (a *app) completeInstalled(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.complete(cmd, typed, func(dir datadir.Dir) (map[string]string, error) {
		state, err := dir.ReadState()
		if err != nil {
			return nil, err
		}
		names := map[string]string{}
		for _, record := range state.Installed() {
			names[record.Name] = ""
		}
		return names, nil
	})
}

// complete offers nothing after an error, for which a prompt has no room.
func (a *app) complete(cmd *cobra.Command, typed string, find func(datadir.Dir) (map[string]string, error)) ([]cobra.Completion, cobra.ShellCompDirective) {
	// Cobra applies no settings before it completes.
	if cmd.Root().PersistentPreRunE(cmd, nil) != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	dir, err := datadir.Locate(a.dataDir)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names, _ := find(dir)
	var completions []cobra.Completion
	for _, name := range slices.Sorted(maps.Keys(names)) {
		// A list's text must not reach the shell as anything but a word.
		if strings.HasPrefix(name, typed) && datadir.IsPluginName(strings.Replace(name, "@", "", 1)) {
			completions = append(completions, cobra.CompletionWithDesc(name, term.Clean(term.Shorten(names[name], descriptionWidth))))
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}
