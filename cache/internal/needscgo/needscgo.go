// Package needscgo stops a build without cgo at one line that says why, before
// the SQLite driver's missing names bury the cause.
package needscgo
