//go:build !cgo

package needscgo

const _ int = "SQLite needs cgo: install a C compiler, set CGO_ENABLED=1"
