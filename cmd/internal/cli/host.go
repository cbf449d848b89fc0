package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
)

// HostVersionFlag adds --host-version to a command that checks extensions.
func HostVersionFlag(cmd *cobra.Command, version *string) {
	cmd.Flags().Func("host-version", "check extensions' engines against this `version` of OpenChamber", func(text string) error {
		if *version = text; !manifest.IsHostVersion(text) {
			return errors.New("a version has three numbers, such as 2.7.0")
		}
		return nil
	})
}
