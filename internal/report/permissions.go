package report

import (
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/verify/extension/manifest"
)

// PrintPermissions writes what the named extension asks its users to approve.
func PrintPermissions(out *term.Printer, name string, permissions []manifest.Permission) {
	if len(permissions) == 0 {
		out.Linef("%s asks for no permissions.", term.Bold.Of(name))
		return
	}
	out.Linef("%s asks for:", term.Bold.Of(name))
	for _, permission := range permissions {
		style := term.Bold
		if permission.Name == "service" || permission.Name == "opencodePlugin" {
			style = term.Yellow
		}
		out.Linef("  %s: %s", style.Of(permission.Name), permission.String())
	}
}

func (r *Report) printPermissions(out *term.Printer) {
	for _, entry := range r.Entries {
		if entry.Permissions != nil {
			PrintPermissions(out, entry.Name, entry.Extension.Permissions)
			out.Linef("")
		}
	}
}
