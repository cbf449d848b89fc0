package mcpproxy

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const work = `"id":1,"method":"any/thing","params":{"_meta":{"progressToken":"t/1"}}`

func progress(m message) string {
	return `"method":"notifications/progress","params":{"progressToken":` + string(get(m.Params, "_meta", "progressToken")) + `}`
}

func TestEqualIDsAndTokensStayApart(t *testing.T) {
	w := newWire(t)
	a, b := w.two()
	callA, heardA := w.post(a, work), w.hear("any/thing")
	callB, heardB := w.post(b, work), w.hear("any/thing")
	w.say(progress(heardA))
	w.answer(heardB, `"b"`)
	w.answer(heardA, `"a"`)
	callB.next(`"id":1,"result":"b"`)
	callA.next(`"progressToken":"t/1"`)
	callA.next(`"id":1,"result":"a"`)

	events := w.start(http.MethodGet, a, "").status(http.StatusOK)
	w.say(progress(heardA))
	events.next(`"progressToken":"t/1"`)
}

func TestValuesPassUnchanged(t *testing.T) {
	w := newWire(t)
	a, _ := w.two()
	const odd = `[12345678901234567890,1.0,"\ud83d","<é>"]`
	call := w.post(a, "\r\n\"id\":9007199254740993,\"method\":\"m\",\"params\":{\n\"x\":"+odd+"}")
	heard := w.hear(odd)
	w.say("not JSON")
	w.answer(heard, odd)
	call.next(`"id":9007199254740993`, odd)

	big := `"` + strings.Repeat("x", MaxBody-100) + `"`
	call = w.post(a, `"id":"s","method":"m","params":[`+big+`]`)
	w.answer(w.hear(big), big)
	call.next(`"id":"s"`, big)
}

func TestCancellationReachesOnlyItsOwnCall(t *testing.T) {
	w := newWire(t)
	a, b := w.two()
	callA, heardA := w.post(a, work), w.hear()
	callB, heardB := w.post(b, work), w.hear()
	const cancel = `"method":"notifications/cancelled","params":{"requestId":1}`
	w.post("", cancel).status(http.StatusAccepted)
	w.post(b, cancel).status(http.StatusAccepted)
	w.hear(`"requestId":` + string(heardB.ID))
	if rest := callB.next(); rest != "" {
		t.Errorf("a cancelled call got %s", rest)
	}
	w.answer(heardA, "{}")
	callA.next(`"result"`)
}

func TestLeavingCancels(t *testing.T) {
	w := newWire(t)
	a, _ := w.two()
	call, heard := w.post("", work), w.hear()
	call.hangUp()
	w.hear(methodCancelled, `"requestId":`+string(heard.ID))

	call, heard = w.post(a, work), w.hear()
	w.start(http.MethodDelete, a, "").status(http.StatusNoContent)
	w.hear(methodCancelled, `"requestId":`+string(heard.ID))
	call.next(`"error"`)
	w.post(a, work).status(http.StatusNotFound)
}

func TestTheServerAsksAClientThatCanAnswer(t *testing.T) {
	w := newWire(t)
	a, b := w.two()
	call, _ := w.post(a, work), w.hear()
	w.post(b, work)
	w.hear()
	w.say(`"id":"q","method":"sampling/createMessage"`)
	call.next("sampling/createMessage")
	w.post(b, `"id":"q","result":"b"`).status(http.StatusAccepted)
	w.post(a, `"id":"q","result":"a"`).status(http.StatusAccepted)
	w.hear(`"id":"q","result":"a"`)

	w.say(`"id":7,"method":"sampling/createMessage"`)
	w.say(`"method":"notifications/cancelled","params":{"requestId":7}`)
	call.next(`"id":7`)
	call.next(`"requestId":7`)

	w.say(`"id":8,"method":"sampling/createMessage"`)
	call.next(`"id":8`)
	call.hangUp()
	w.hear(`"id":8`, "the client has left")
	w.say(`"id":9,"method":"roots/list"`)
	w.hear(`"id":9`, "no connected client")
}

func TestWithNoClientAPingIsAnswered(t *testing.T) {
	w := newWire(t)
	w.say(`"id":1,"method":"ping"`)
	w.hear(`"id":1,"result":{}`)
}

func TestTheHandshakeIsRepeatedOnlyForNews(t *testing.T) {
	w := newWire(t)
	a, b := w.two()
	for _, session := range []string{a, b} {
		w.post(session, `"method":"notifications/initialized"`).status(http.StatusAccepted)
	}
	w.hear(methodInitialized)

	newer := w.post("", greeting("2", `{"roots":{}}`))
	w.answer(w.hear(`"initialize"`, `"roots"`, `"sampling"`), `{"protocolVersion":"2"}`)
	newer.next(`"id":0`, `"protocolVersion":"2"`)
	w.post("", greeting("1", "{}")).next(`"protocolVersion":"1"`)

	refused := w.post("", greeting("3", "{}"))
	w.say(`"id":` + string(w.hear().ID) + `,"error":{"code":-1,"message":"duplicate"}`)
	refused.next(`"protocolVersion":"2"`)
}

func TestAClientThatSkipsTheHandshakeGetsOne(t *testing.T) {
	w := newWire(t)
	call := w.post("", work)
	w.answer(w.hear(`"initialize"`), "{}")
	w.hear(methodInitialized)
	w.answer(w.hear("any/thing"), "1")
	call.next(`"result":1`)
}

func TestUpdatesGoToSubscribers(t *testing.T) {
	w := newWire(t)
	a, b := w.two()
	eventsA, eventsB := w.start(http.MethodGet, a, "").status(http.StatusOK), w.start(http.MethodGet, b, "").status(http.StatusOK)
	for _, session := range []string{a, b} {
		w.post(session, `"id":1,"method":"resources/subscribe","params":{"uri":"x"}`)
		w.answer(w.hear(methodSubscribe), "{}")
	}
	w.post(b, `"id":2,"method":"resources/unsubscribe","params":{"uri":"x"}`).next(`"id":2,"result"`)
	w.say(`"method":"notifications/resources/updated","params":{"uri":"x"}`)
	w.say(`"method":"notifications/tools/list_changed"`)
	eventsA.next("updated")
	eventsA.next("list_changed")
	eventsB.next("list_changed")
}

func TestABatchIsAnsweredWholeEvenIfTheServerLeaves(t *testing.T) {
	w := newWire(t)
	a, _ := w.two()
	call := w.start(http.MethodPost, a, "["+rpc(`"id":1,"method":"a"`)+","+rpc(`"method":"n"`)+","+rpc(`"id":2,"method":"b"`)+"]")
	w.hear(`"a"`)
	w.hear(`"n"`)
	w.answer(w.hear(`"b"`), "true")
	w.out.Close()
	call.next(`[{"jsonrpc":"2.0","id":2,"result":true},{"jsonrpc":"2.0","id":1,"error"`, "has exited")
}

func TestRefusals(t *testing.T) {
	w := newWire(t)
	for _, c := range []struct {
		status  int
		body    string
		headers []string
	}{
		{401, rpc(work), []string{"Authorization", ""}},
		{401, rpc(work), []string{"Authorization", "Bearer " + token + "x"}},
		{403, rpc(work), []string{"Origin", "https://localhost.example"}},
		{403, rpc(work), []string{"Origin", "null"}},
		{404, rpc(work), []string{sessionHeader, "unknown"}},
		{400, rpc(work), []string{methodHeader, "other"}},
		{400, "{", nil},
		{400, "[]", nil},
		{400, `{"id":1,"method":"m"}`, nil},
		{400, rpc(`"id":{},"method":"m"`), nil},
		{413, strings.Repeat(" ", MaxBody+1), nil},
		{202, rpc(`"method":"first"`), []string{"Origin", "http://localhost:3000"}},
	} {
		w.start(http.MethodPost, "", c.body, c.headers...).status(c.status)
	}
	w.hear("first")
	w.start(http.MethodGet, "", "").status(http.StatusMethodNotAllowed)
}

func TestAbandonedSessionsAndStreamsAreBounded(t *testing.T) {
	r := newRelay(&bytes.Buffer{})
	listening, idle := r.openSession(nil), r.openSession(nil)
	defer r.listen(listening)()
	for range maxSessions {
		r.openSession(nil)
	}
	if len(r.sessions) != maxSessions || r.findSession(listening.id) == nil || r.findSession(idle.id) != nil {
		t.Errorf("%d sessions, or the wrong ones", len(r.sessions))
	}
	for range 100 {
		r.fromServer([]message{{Method: "log", Params: encode(strings.Repeat("x", 1<<20))}})
	}
	if waiting := len(listening.events.take()); waiting != maxBacklog>>20 {
		t.Errorf("%d messages wait", waiting)
	}
}

func FuzzAnyMessageLeavesAsOneLineOfJSON(f *testing.F) {
	f.Add([]byte(rpc(work)))
	f.Add([]byte(rpc(`"method":"notifications/progress","params":{"progressToken":"1/0/[1,\n2]"}`)))
	f.Add([]byte("[" + rpc(`"id":1,"result":{"_meta":{"`+metaSubscription+`": 1 }}`) + "]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		messages, _, err := parse(data)
		if err != nil {
			return
		}
		r, reply := newRelay(io.Discard), newOutbox(true)
		sent := r.locked(func() { r.request(&session{}, message{ID: number(5), Method: "m", Params: messages[0].Params}, reply) })
		r.fromServer(messages)
		for _, l := range reply.take() {
			sent = append(sent, l.message)
		}
		for _, m := range sent {
			if line := m.line(); !jsontext.Value(line).IsValid(verbatim) || bytes.ContainsAny(line, "\r\n") {
				t.Errorf("wrote %q", line)
			}
		}
	})
}
