package mcpproxy

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/process"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const token = "secret"

func TestMain(m *testing.M) {
	process.KeepIfAsked()
	if os.Getenv("TEST_SERVER") != "" {
		serveWithSDK()
		return
	}
	m.Run()
}

// serve runs a whole proxy. Its result arrives on the channel.
func serve(t *testing.T, server process.Spec) (port int, ended <-chan error) {
	listener, err := net.Listen("tcp", Address(0))
	testenv.Must(t, err)
	result := make(chan error, 1)
	go func() {
		defer close(result)
		result <- Proxy{Name: "p/s", Token: token, Server: server, Log: io.Discard}.Serve(t.Context(), listener)
	}()
	t.Cleanup(func() { testenv.Must(t, <-result) })
	return listener.Addr().(*net.TCPAddr).Port, result
}

// wire is a relay whose server the test plays, line by line.
type wire struct {
	t     *testing.T
	url   string
	heard *bufio.Reader
	out   *os.File
}

func newWire(t *testing.T) *wire {
	heard, in, err := os.Pipe()
	testenv.Must(t, err)
	said, out, err := os.Pipe()
	testenv.Must(t, err)
	testenv.Must(t, heard.SetReadDeadline(time.Now().Add(30*time.Second)))
	r := newRelay(in)
	go r.readServer(said, io.Discard)
	web := httptest.NewServer(Proxy{Token: token}.handler(r))
	t.Cleanup(func() {
		out.Close()
		heard.Close()
		web.Close()
	})
	return &wire{t, web.URL + "/mcp", bufio.NewReader(heard), out}
}

// hear requires the server's next line to hold each text.
func (w *wire) hear(texts ...string) message {
	w.t.Helper()
	line, err := w.heard.ReadBytes('\n')
	testenv.Must(w.t, err)
	holds(w.t, string(line), texts...)
	messages, _, err := parse(line)
	testenv.Must(w.t, err)
	return messages[0]
}

func (w *wire) say(members string) {
	_, err := io.WriteString(w.out, rpc(members)+"\n")
	testenv.Must(w.t, err)
}

func (w *wire) answer(m message, result string) {
	w.say(`"id":` + string(m.ID) + `,"result":` + result)
}

func rpc(members string) string { return `{"jsonrpc":"2.0",` + members + "}" }

func holds(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Fatalf("%.300s lacks %s", got, text)
		}
	}
}

// exchange is an HTTP request under way.
type exchange struct {
	t        *testing.T
	hangUp   context.CancelFunc
	done     chan struct{}
	response *http.Response
	err      error
	lines    *bufio.Reader
}

func (w *wire) start(method, session, body string, headers ...string) *exchange {
	ctx, cancel := context.WithTimeout(w.t.Context(), 30*time.Second)
	request, err := http.NewRequestWithContext(ctx, method, w.url, strings.NewReader(body))
	testenv.Must(w.t, err)
	headers = append([]string{"Authorization", "Bearer " + token, "Accept", "application/json, " + eventStream, sessionHeader, session}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	e := &exchange{t: w.t, hangUp: cancel, done: make(chan struct{})}
	go func() {
		defer close(e.done)
		if e.response, e.err = http.DefaultClient.Do(request); e.err == nil { //nolint:bodyclose // the test's end cancels it
			e.lines = bufio.NewReader(e.response.Body)
		}
	}()
	return e
}

func (w *wire) post(session, members string) *exchange {
	return w.start(http.MethodPost, session, rpc(members))
}

func (e *exchange) status(want int) *exchange {
	e.t.Helper()
	<-e.done
	testenv.Must(e.t, e.err)
	if e.response.StatusCode != want {
		e.t.Fatalf("status %d, want %d", e.response.StatusCode, want)
	}
	return e
}

// next is the next message, of a stream or a plain body, and empty at the end.
func (e *exchange) next(texts ...string) string {
	e.t.Helper()
	e.status(http.StatusOK)
	for {
		line, err := e.lines.ReadString('\n')
		if strings.Contains(line, "{") || err != nil {
			holds(e.t, line, texts...)
			return line
		}
	}
}

func greeting(version, capabilities string) string {
	return `"id":0,"method":"initialize","params":{"protocolVersion":"` + version + `","capabilities":` + capabilities + `}`
}

func (e *exchange) session() string {
	return e.status(http.StatusOK).response.Header.Get(sessionHeader)
}

// two makes two sessions, of which only the first reaches the server.
func (w *wire) two() (a, b string) {
	first := w.post("", greeting("1", `{"sampling":{}}`))
	w.answer(w.hear("initialize"), `{"protocolVersion":"1"}`)
	return first.session(), w.post("", greeting("1", "{}")).session()
}
