//go:build manual

package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// addManual lets the release script write man pages, without the generator's weight in what ships.
func addManual(root *cobra.Command) {
	root.DisableAutoGenTag = true
	root.AddCommand(&cobra.Command{
		Use: "manual DIR", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "marketplace-index " + Version()}, args[0])
		},
	})
}
