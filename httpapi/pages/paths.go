package pages

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/marketplace-index/marketplace-index/indexer"
)

// Paths name files, not folders, since a bucket or a disk has no index pages.
const (
	homePath         = "index.html"
	assetsFolder     = "assets/"
	browseFolder     = "browse/"
	collisionsFolder = "collisions/"
	badgeFile        = "badge.svg"

	// ListsFolder holds a folder for each list, named by its handle, with the pages of its entries.
	ListsFolder = "lists/"
	// SearchFolder holds an export's search index, in files named by their content.
	SearchFolder = "search/"
)

// Rows on one page.
const pageSize = 50

// root leads from a page back to the catalogue's base.
type root string

func rootOf(path string) root { return root(strings.Repeat("../", strings.Count(path, "/"))) }

func (r root) to(path string) string { return string(r) + path }

func listPath(handle string) string { return ListsFolder + handle + "/" + homePath }

func badgePath(handle string) string { return ListsFolder + handle + "/" + badgeFile }

func pluginPath(handle, name string) string { return ListsFolder + handle + "/" + pluginFile(name) }

// pluginFile is safe on any file system whatever the name, and differs for names that differ in case.
func pluginFile(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	sum := sha256.Sum256([]byte(name))
	return strings.TrimPrefix(fmt.Sprintf("%.48s-%x.html", strings.Join(words, "-"), sum[:5]), "-")
}

// series names the numbered pages of one listing, from 1.
type series struct{ first, prefix string }

var (
	pluginSeries = series{homePath, browseFolder}
	listSeries   = series{ListsFolder + homePath, ListsFolder + "page-"}
)

func collisionSeries(kind indexer.CollisionKind) series {
	s := series{collisionsFolder + string(kind) + ".html", collisionsFolder + string(kind) + "-"}
	if kind == indexer.PluginName {
		s.first = collisionsFolder + homePath
	}
	return s
}

func (s series) path(number int) string {
	if number == 1 {
		return s.first
	}
	return fmt.Sprint(s.prefix, number, ".html")
}

// pager links a page to its neighbours. A server, which pages by cursor, has First instead of Previous.
type pager struct {
	First, Previous, Next string
	Number                int
}

func (s series) pager(number int, more bool) pager {
	p, from := pager{Number: number}, rootOf(s.path(number))
	if number > 1 {
		p.Previous = from.to(s.path(number - 1))
	}
	if more {
		p.Next = from.to(s.path(number + 1))
	}
	return p
}
