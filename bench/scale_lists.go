package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/marketplace-index/marketplace-index/cache/cachetest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

// blockSizes are the entries of a hundred lists: a thousand in all, and like the corpus mostly in a few.
var blockSizes = slices.Concat(
	slices.Repeat([]int{1}, 60), slices.Repeat([]int{4}, 25), slices.Repeat([]int{14}, 10), slices.Repeat([]int{75}, 4), []int{400})

// Percentages of all entries.
const (
	portableShare  = 3
	missingShare   = 10
	recurringShare = 10
	remoteShare    = 4 // each in a repository of its own, and not pinned
)

// generated is a made-up list, with what a crawl must find in it.
type generated struct {
	source     string
	names      []string
	iva, codex int
}

// generate puts lists on the host, the same ones on every run. Any hundred in a row have the same shape.
func generate(host *gittest.Host, count int) []generated {
	vocabulary := make([]string, 30_000)
	for rank := range vocabulary {
		vocabulary[rank] = cachetest.Word(rank)
	}
	var lists []generated
	for len(lists) < count {
		random := rand.New(rand.NewPCG(uint64(len(lists)), 2))
		a := author{random, rand.NewZipf(random, 1.1, 4, uint64(len(vocabulary)-1)), vocabulary, map[string]gittest.Files{}}
		for _, i := range random.Perm(len(blockSizes)) {
			lists = append(lists, a.list(len(lists), blockSizes[i]))
		}
		host.Repos(a.repos)
	}
	return lists[:count]
}

// author writes repositories whose words follow Zipf's law.
type author struct {
	random     *rand.Rand
	zipf       *rand.Zipf
	vocabulary []string
	repos      map[string]gittest.Files
}

func (a author) list(number, size int) generated {
	list := generated{source: fmt.Sprintf("owner%d/plugins", number)}
	files := gittest.Files{"README.md": a.words(200, " ")}
	var entries []gittest.Entry
	for i := range size {
		name := fmt.Sprintf("%s-%d-%d", a.words(2, "-"), number, i)
		if common := cachetest.Word(a.random.IntN(3000)) + "-tools"; a.chance(recurringShare) && !slices.Contains(list.names, common) {
			name = common
		}
		list.names = append(list.names, name)
		entries = append(entries, a.entry(&list, name, files))
	}
	a.repos["github.com/"+list.source] = files.With(gittest.List(fmt.Sprintf("%s-%d", a.words(1, ""), number), entries...))
	return list
}

// entry adds a plugin to the list's files, or to a repository of its own.
func (a author) entry(list *generated, name string, files gittest.Files) gittest.Entry {
	folder, draw := "plugins/"+name, a.random.IntN(100)
	portable := draw < portableShare
	if draw >= 100-missingShare {
		return gittest.Local(name, "./"+folder)
	}
	if list.codex++; portable {
		list.iva++
	}
	if a.chance(remoteShare) {
		repo := "github.com/" + list.source + "-" + name
		a.repos[repo] = a.plugin(name, portable)
		return gittest.Remote(name, "https://"+repo+".git", "")
	}
	maps.Copy(files, a.plugin(name, portable).Under(folder))
	return gittest.Local(name, "./"+folder)
}

func (a author) plugin(name string, portable bool) gittest.Files {
	manifest, schema := ".codex-plugin/plugin.json", ""
	if portable {
		manifest, schema = "plugin.json", gittest.PluginSchema
	}
	files := gittest.Files{"README.md": a.words(10, " "), manifest: gittest.JSON(struct {
		Schema      string   `json:"$schema,omitempty"`
		Name        string   `json:"name"`
		Version     string   `json:"version"`
		Description string   `json:"description"`
		Keywords    []string `json:"keywords"`
	}{schema, name, "1.0.0", a.words(20, " "), strings.Fields(a.words(4, " "))})}
	for range 1 + a.random.IntN(5) {
		skill := a.words(3, "-")
		files["skills/"+skill+"/SKILL.md"] = fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n%s\n", skill, a.words(35, " "), a.words(30, " "))
	}
	return files
}

func (a author) chance(percent int) bool { return a.random.IntN(100) < percent }

func (a author) words(count int, separator string) string {
	words := make([]string, count)
	for i := range words {
		words[i] = a.vocabulary[a.zipf.Uint64()]
	}
	return strings.Join(words, separator)
}
