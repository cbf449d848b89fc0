package mcpproxy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Address is where a proxy listens.
func Address(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// URL is where clients reach a proxy.
func URL(port int) string { return "http://" + Address(port) + "/mcp" }

func (p Proxy) health(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, encode(struct {
		OK    bool   `json:"ok"`
		Proxy string `json:"proxy"`
	}{true, p.Name}))
}

// Check asks the proxy on a port for its health. One that gives no name, as Iva's own, passes for any.
func Check(ctx context.Context, port int, name string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+Address(port)+"/health", nil)
	if err != nil {
		return err
	}
	answer, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, 4<<10))
	if other := textOf(get(body, "proxy")); answer.StatusCode != http.StatusOK || string(get(body, "ok")) != "true" || other != "" && other != name {
		return fmt.Errorf("something else answers on port %d", port)
	}
	return err
}
