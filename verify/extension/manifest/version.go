package manifest

import (
	"cmp"
	"slices"
	"strings"
)

var (
	version = matching("a version such as 1.0.0", `\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?`)
	engine  = matching("a version such as \"1.24.0\" or \">=1.24.0\"", `(>=)?\d+\.\d+\.\d+`)
)

// CompareVersions orders two versions as the host's update check does. Unlike
// strict semver, it allows leading zeros.
func CompareVersions(a, b string) int {
	coreA, preA := splitVersion(a)
	coreB, preB := splitVersion(b)
	if order := compareDotted(coreA, coreB); order != 0 {
		return order
	}
	if preA == "" || preB == "" {
		return cmp.Compare(preB, preA) // a release is above its prereleases
	}
	return compareDotted(preA, preB)
}

// IsHostVersion reports whether the host could read text as its own version.
func IsHostVersion(text string) bool { return version.holds(hostCore(text)) }

// HostMeets reports whether a host of this version is at least minimum. An unreadable version is not.
func HostMeets(host, minimum string) bool {
	return IsHostVersion(host) && CompareVersions(hostCore(host), minimum) >= 0
}

func hostCore(host string) string {
	core, _ := splitVersion(strings.TrimPrefix(trim(host), "v"))
	return core
}

func splitVersion(text string) (core, prerelease string) {
	text, _, _ = strings.Cut(text, "+")
	core, prerelease, _ = strings.Cut(text, "-")
	return core, prerelease
}

func compareDotted(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int {
		switch {
		case isNumber(a) && isNumber(b):
			a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		case isNumber(a):
			return -1
		case isNumber(b):
			return 1
		}
		return cmp.Compare(a, b)
	})
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
