package manifest

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

var (
	httpsURL = form{"an https URL without credentials", func(text string) bool { _, _, ok := authority(text); return ok }}
	origin   = form{"an https origin in lower case, with no path, trailing slash or \":443\"", isOrigin}
	// frameOrigin is written into the frame's security policy, so it may hold no wildcard.
	frameOrigin = form{origin.wanted + ", whose host has a dot and no wildcard", isFrameOrigin}
	linkOrigin  = form{frameOrigin.wanted + " and is not an IP address", func(text string) bool {
		host, _, _ := authority(text)
		return isFrameOrigin(text) && !numericHost.holds(host)
	}}

	dottedHost  = matching("", `[a-z0-9-]+(\.[a-z0-9-]+)+`)
	numericHost = matching("", `(.*\.)?(\d+|0x[0-9a-f]*)\.?`)
)

// authority splits an https URL as browsers do, which is more lenient than net/url.
func authority(text string) (host, port string, ok bool) {
	text = strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/").Replace(strings.ToLower(text))
	rest, ok := strings.CutPrefix(text, "https:")
	rest = strings.TrimLeft(rest, "/")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	host = strings.TrimPrefix(strings.TrimPrefix(rest, ":@"), "@")
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, port = host[:colon], host[colon+1:]
	}
	if port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		port, ok = strconv.FormatUint(number, 10), ok && err == nil
	}
	host, valid := normalHost(host)
	return host, port, ok && valid
}

func normalHost(host string) (string, bool) {
	if inside, bracketed := strings.CutPrefix(host, "["); bracketed {
		address, err := netip.ParseAddr(strings.TrimSuffix(inside, "]"))
		return "[" + address.String() + "]", err == nil && address.Is6() && address.Zone() == "" && strings.HasSuffix(host, "]")
	}
	host, err := url.PathUnescape(host)
	if numericHost.holds(host) {
		_, err = netip.ParseAddr(host)
	}
	forbidden := func(r rune) bool {
		return unicode.IsControl(r) || unicode.IsSpace(r) || strings.ContainsRune(`#%/:<>?@[\]^|`, r)
	}
	return host, err == nil && host != "" && !strings.ContainsFunc(host, forbidden)
}

func isOrigin(text string) bool {
	host, port, ok := authority(text)
	if port != "" && port != "443" {
		host += ":" + port
	}
	return ok && text == "https://"+host && !strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII })
}

func isFrameOrigin(text string) bool {
	host, _, _ := authority(text)
	return isOrigin(text) && dottedHost.holds(host)
}
