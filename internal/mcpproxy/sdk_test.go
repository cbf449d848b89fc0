package mcpproxy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/process"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

type arguments struct {
	Message string `json:"message,omitempty"`
}

func serveWithSDK() {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	add := func(name string, do func(arguments) string) {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: do(in)}}}, nil, nil
		})
	}
	add("echo", func(in arguments) string { return in.Message })
	add("grow", func(in arguments) string { add(in.Message, nil); return "" })
	add("crash", func(arguments) string { os.Exit(3); return "" })
	_ = server.Run(context.Background(), &mcp.StdioTransport{}) // ends with its input
}

func sdkServer(t *testing.T) process.Spec {
	self, err := os.Executable()
	testenv.Must(t, err)
	return process.Spec{Command: self, Dir: "/", Env: []string{"TEST_SERVER=1"}}
}

func connect(t *testing.T, port int, version string, options *mcp.ClientOptions) *mcp.ClientSession {
	transport := &mcp.StreamableClientTransport{Endpoint: URL(port), HTTPClient: clitest.Bearer(token), MaxRetries: -1}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	testenv.Must(t, err)
	t.Cleanup(func() { session.Close() })
	return session
}

func callTool(t *testing.T, session *mcp.ClientSession, params *mcp.CallToolParams) string {
	result, err := session.CallTool(t.Context(), params)
	if err != nil {
		return "failed: " + err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(30 * time.Second):
		t.Fatal("nothing arrived")
	}
	return value
}

func TestClientsOfEveryProtocolShareOneServer(t *testing.T) {
	port, _ := serve(t, sdkServer(t))
	var clients sync.WaitGroup
	for _, version := range slices.Repeat(mcp.SupportedProtocolVersions(), 2) {
		session := connect(t, port, version, nil)
		clients.Go(func() {
			for i := range 50 {
				want := fmt.Sprintf("%p %d", session, i)
				if got := callTool(t, session, &mcp.CallToolParams{Name: "echo", Arguments: arguments{want}}); got != want {
					t.Errorf("%s: got %q, want %q", version, got, want)
				}
			}
		})
	}
	clients.Wait()
}

func TestChangesReachClientsOfBothGenerations(t *testing.T) {
	for _, version := range []string{lastSessionVersion, "2026-07-28"} {
		port, _ := serve(t, sdkServer(t))
		changed := make(chan bool, 100)
		session := connect(t, port, version, &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
		})
		if got := session.InitializeResult().ProtocolVersion; got != version {
			t.Errorf("agreed on %s, want %s", got, version)
		}
		callTool(t, session, &mcp.CallToolParams{Name: "grow", Arguments: arguments{"new"}})
		receive(t, changed)
	}
}

func TestTheProxyEndsWithItsServer(t *testing.T) {
	port, ended := serve(t, sdkServer(t))
	testenv.Must(t, Check(t.Context(), port, "p/s"))
	if Check(t.Context(), port, "p/other") == nil {
		t.Error("another proxy passes for this one")
	}
	holds(t, callTool(t, connect(t, port, "", nil), &mcp.CallToolParams{Name: "crash"}), "the MCP server has exited")
	holds(t, fmt.Sprint(receive(t, ended)), "exit status 3")
	if Check(t.Context(), port, "p/s") == nil {
		t.Error("still healthy")
	}
}

func TestServerEverything(t *testing.T) {
	script := filepath.Join(clitest.NodePackage(t, "@modelcontextprotocol/server-everything"), "dist", "index.js")
	port, _ := serve(t, process.Spec{Command: clitest.Node(t, 20), Args: []string{script}, Dir: t.TempDir()})
	steps := make(chan any, 10)
	options := &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { steps <- r.Params.ProgressToken },
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // servers still ask
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: "sampled here"}}, nil //nolint:staticcheck // as above
		},
	}
	// The second client is the first one, restarted.
	for range 2 {
		session := connect(t, port, "", options)
		tools, err := session.ListTools(t.Context(), nil)
		if err != nil || !slices.ContainsFunc(tools.Tools, func(tool *mcp.Tool) bool { return tool.Name == "echo" }) {
			t.Fatalf("listed %v, %v", tools, err)
		}
		holds(t, callTool(t, session, &mcp.CallToolParams{Name: "echo", Arguments: arguments{"hi"}}), "Echo: hi")
		holds(t, callTool(t, session, &mcp.CallToolParams{Name: "trigger-sampling-request", Arguments: map[string]string{"prompt": "?"}}), "sampled here")
		long := &mcp.CallToolParams{Name: "trigger-long-running-operation", Arguments: map[string]float64{"duration": 0.01, "steps": 1}}
		long.SetProgressToken("mine")
		holds(t, callTool(t, session, long), "completed")
		if got := receive(t, steps); got != "mine" {
			t.Errorf("progress for %v", got)
		}
		testenv.Must(t, session.Close())
	}
}
