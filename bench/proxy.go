package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/datadir"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

const (
	callsPerRun = 1000
	callsAtOnce = 8
	greeting    = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`
	greeted     = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	// supergateway has no option for its address, and would listen on all.
	loopbackOnly = `--import=data:text/javascript,import{Server as S}from"node:net";const l=S.prototype.listen;` +
		`S.prototype.listen=function(p,...r){return l.call(this,p,"127.0.0.1",r.at(-1))}`
)

// route is one way to reach the echo tool of server-everything.
type route struct {
	name string
	// send returns the answer to a request.
	send func(request string) (string, error)
	// pid is the proxy's; zero for none.
	pid       int
	calls     int
	latencies []time.Duration
	rates     []float64
}

var _ = suite("proxy", func(b *bench) {
	shell := clitest.New(b)
	node := clitest.Node(b, 24)
	script := filepath.Join(clitest.NodePackage(b, "@modelcontextprotocol/server-everything"), "dist", "index.js")
	direct, ours := overStdio(b, shell, node, script), throughIva(b, shell, script)
	peers := []*route{
		throughPeer(b, shell, "mcp-proxy", nil, "--host", "127.0.0.1", "--server", "stream", "--", node, script),
		throughPeer(b, shell, "supergateway", []string{loopbackOnly},
			"--stdio", fmt.Sprintf("%q %q", node, script), "--outputTransport", "streamableHttp", "--stateful", "--logLevel", "none"),
	}
	all := append([]*route{direct, ours}, peers...)
	for run := range b.runs + 2 {
		for _, r := range all {
			if run == 2 { // Node.js has now compiled its hot paths.
				r.latencies, r.rates = nil, nil
			}
			r.measure(b)
		}
	}
	for _, r := range all {
		b.report.calls = append(b.report.calls, r.row(b))
	}
	const work = "Call a tool through the proxy"
	added, memory := ours.latency()-direct.latency(), ours.memory(b)
	serial := float64(min(peers[0].latency(), peers[1].latency())) / float64(ours.latency())
	parallel := ours.rate() / max(peers[0].rate(), peers[1].rate())
	b.report.addOutcome(work, outcome{"adds under 0.3 ms", milliseconds(added), added < 300*time.Microsecond})
	b.report.addOutcome(work, outcome{"under 25 MB of private memory", size(memory.private), memory.private < 25*megabyte})
	b.report.addOutcome(work, outcome{"under 25 MB with the binary's shared pages", size(memory.peak), memory.peak < 25*megabyte})
	b.report.addOutcome(work, outcome{"2× the faster peer's rate, one call at a time", fmt.Sprintf("%.2f×", serial), serial >= 2})
	b.report.addOutcome(work, outcome{"2× the faster peer's rate, eight at once", fmt.Sprintf("%.2f×", parallel), parallel >= 2})
})

func (r *route) echo(id int) error {
	answer, err := r.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo","arguments":{"message":"%[1]d."}}}`, id))
	if err == nil && !strings.Contains(answer, fmt.Sprintf("Echo: %d.", id)) {
		return fmt.Errorf("%s answered call %d with %q", r.name, id, answer)
	}
	return err
}

func (r *route) measure(t testenv.TB) {
	for range callsPerRun {
		r.calls++
		began := time.Now()
		testenv.Must(t, r.echo(r.calls))
		r.latencies = append(r.latencies, time.Since(began))
	}
	if r.pid == 0 {
		return
	}
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	began := time.Now()
	for range callsPerRun {
		r.calls++
		id := r.calls
		group.Go(func() error { return r.echo(id) })
	}
	testenv.Must(t, group.Wait())
	r.rates = append(r.rates, callsPerRun/time.Since(began).Seconds())
}

func (r *route) latency() time.Duration {
	return slices.Sorted(slices.Values(r.latencies))[len(r.latencies)/2]
}

func (r *route) rate() float64 { return slices.Sorted(slices.Values(r.rates))[len(r.rates)/2] }

func (r *route) row(t testenv.TB) []string {
	if r.pid == 0 {
		return []string{r.name, milliseconds(r.latency()), "", "", ""}
	}
	return []string{r.name, milliseconds(r.latency()), fmt.Sprintf("%.0f", r.rate()), size(r.memory(t).private), size(r.memory(t).peak)}
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.3f ms", d.Seconds()*1000) }

// footprint is a proxy's memory, with its keeper's if it has one.
type footprint struct {
	// peak counts the program's file too, which all processes that run it share.
	peak, private int64
}

func (r *route) memory(t testenv.TB) footprint {
	own, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.pid))
	testenv.Must(t, err)
	var keeper int64
	files, _ := filepath.Glob("/proc/[0-9]*/status") // the pattern is valid
	for _, file := range files {
		if status, _ := os.ReadFile(file); r.name == clitest.Iva && statusField(status, "PPid") == int64(r.pid) {
			keeper += statusField(status, "RssAnon")
		}
	}
	return footprint{(statusField(own, "VmHWM") + keeper) << 10, (statusField(own, "RssAnon") + keeper) << 10}
}

func statusField(status []byte, name string) (value int64) {
	if match := regexp.MustCompile(`(?m)^` + name + `:\s*(\d+)`).FindSubmatch(status); match != nil {
		value, _ = strconv.ParseInt(string(match[1]), 10, 64) // digits
	}
	return value
}

func overStdio(t testenv.TB, shell *clitest.Shell, node, script string) *route {
	server := shell.Command(node, script)
	in, err := server.StdinPipe()
	testenv.Must(t, err)
	out, err := server.StdoutPipe()
	testenv.Must(t, err)
	testenv.Must(t, server.Start())
	lines := bufio.NewReader(out)
	send := func(request string) (line string, err error) {
		for _, err = io.WriteString(in, request+"\n"); err == nil && !strings.Contains(line, `"id":`); {
			line, err = lines.ReadString('\n')
		}
		return line, err
	}
	_, err = send(greeting)
	testenv.Must(t, err)
	_, err = io.WriteString(in, greeted+"\n")
	testenv.Must(t, err)
	return &route{name: "stdio, no proxy", send: send}
}

func throughIva(t testenv.TB, shell *clitest.Shell, script string) *route {
	shell.Iva("plugin", "add", "--trust", gittest.Plugin("p").With(gittest.StdioServer("s", "node", script)).Write(t)).OK()
	token, err := os.ReadFile(datadir.Dir(shell.DataDir).TokenFile("p", "s"))
	testenv.Must(t, err)
	proxy := shell.Start(clitest.Iva, "plugin", "proxy", "p", "s")
	return overHTTP(t, clitest.Iva, proxy.Pid(), proxy.WaitFor(`listening on (\S+)`), strings.TrimSpace(string(token)))
}

func throughPeer(t testenv.TB, shell *clitest.Shell, name string, nodeFlags []string, args ...string) *route {
	spare, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testenv.Must(t, err)
	address := spare.Addr().(*net.TCPAddr)
	testenv.Must(t, spare.Close())
	proxy := shell.Start("node", slices.Concat(nodeFlags, []string{clitest.Program(t, name), "--port", strconv.Itoa(address.Port)}, args)...)
	return overHTTP(t, name, proxy.Pid(), "http://"+address.String()+"/mcp", "none")
}

func overHTTP(t testenv.TB, name string, pid int, url, token string) *route {
	transport := &http.Transport{MaxIdleConnsPerHost: callsAtOnce}
	header := http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	post := func(body string) (string, http.Header, error) {
		request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, url, strings.NewReader(body))
		if err != nil {
			return "", nil, err
		}
		request.Header = header
		response, err := transport.RoundTrip(request)
		if err != nil {
			return "", nil, err
		}
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		return string(answer), response.Header, err
	}
	_, session, err := post(greeting)
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); _, session, err = post(greeting) {
		time.Sleep(100 * time.Millisecond)
	}
	testenv.Must(t, err)
	header.Set("Mcp-Session-Id", session.Get("Mcp-Session-Id"))
	header.Set("Mcp-Protocol-Version", "2025-11-25")
	_, _, err = post(greeted)
	testenv.Must(t, err)
	return &route{name: name, pid: pid, send: func(request string) (string, error) {
		answer, _, err := post(request)
		return answer, err
	}}
}
