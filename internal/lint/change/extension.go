package change

import (
	"github.com/marketplace-index/marketplace-index/cache"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
)

// extension says whether OpenChamber will offer the new state as an update, and ask for approval again.
func (c *comparison) extension(old, e cache.Entry) error {
	differ, err := c.filesDiffer(old, e)
	if err != nil || !differ && old.Version == e.Version {
		return err
	}
	switch {
	case e.Version == "" || old.Version == "":
		c.add(e.Name, "content", "its files changed, and it has or had no version, so no update will be offered")
	case old.Version == e.Version:
		c.add(e.Name, "content", "its files changed, but its version is still %s, so no update will be offered", e.Version)
	case manifest.CompareVersions(e.Version, old.Version) <= 0:
		c.add(e.Name, "version", "version %s is not above %s, so no update will be offered", e.Version, old.Version)
	default:
		c.add(e.Name, "version", "version %s, was %s", e.Version, old.Version)
	}
	if old.Permissions != nil && e.Permissions != nil {
		c.approval(e.Name, manifest.Reapproval(old.Extension.Permissions, e.Extension.Permissions))
	}
	return nil
}

func (c *comparison) approval(name string, asked []manifest.Permission) {
	if len(asked) == 0 {
		c.add(name, "approval-kept", "users keep their approval: no permission is new or has another scope")
	}
	for _, permission := range asked {
		c.add(name, "reapproval", "users will be asked to approve again, for %s. %s", permission.Name, permission)
	}
}
