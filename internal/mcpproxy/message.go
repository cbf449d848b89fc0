package mcpproxy

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSON-RPC's error codes, and MCP's.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeNoMethod       = -32601
	codeInvalidParams  = -32602
	codeInternal       = -32603
	codeHeaderMismatch = -32020
	codeNoCapability   = -32021
	codeBadVersion     = -32022
)

// The methods that the relay must understand.
const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodProgress    = "notifications/progress"
	methodUpdated     = "notifications/resources/updated"
	methodSubscribe   = "resources/subscribe"
	methodUnsubscribe = "resources/unsubscribe"
	methodPing        = "ping"
)

// Keys of _meta, from protocol 2026-07-28.
const (
	metaVersion      = "io.modelcontextprotocol/protocolVersion"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	metaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// verbatim keeps what JavaScript may write, such as half a surrogate pair.
var verbatim = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

// message is a JSON-RPC request, notification or response.
type message struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  jsontext.Value `json:"params,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   jsontext.Value `json:"error,omitzero"`
}

var errNotMessage = errors.New("not a JSON-RPC 2.0 message")

// parse reads one message or a batch.
func parse(data []byte) (messages []message, batch bool, err error) {
	if batch = jsontext.Value(data).Kind() == '['; batch {
		err = json.Unmarshal(data, &messages, verbatim)
	} else {
		messages = make([]message, 1)
		err = json.Unmarshal(data, &messages[0], verbatim)
	}
	if err == nil && (len(messages) == 0 || slices.ContainsFunc(messages, message.isMalformed)) {
		err = errNotMessage
	}
	return messages, batch, err
}

func (m message) isMalformed() bool {
	if m.Method == "" {
		return m.Version != "2.0" || m.Result == nil && m.Error == nil
	}
	return m.Version != "2.0" || m.ID != nil && m.ID.Kind() != '"' && m.ID.Kind() != '0'
}

func (m message) isRequest() bool { return m.Method != "" && m.ID != nil }

func (m message) succeeded() bool { return m.Error.Kind() != '{' }

// line is the message on one line, without its end.
func (m message) line() []byte {
	m.Version = "2.0"
	return encode(m)
}

// encode takes only values that were parsed as JSON or built here, so it cannot fail.
func encode(value any) jsontext.Value {
	data, err := json.Marshal(value, verbatim)
	if err != nil {
		panic(err)
	}
	return data
}

func failure(id jsontext.Value, code int, reason string) message {
	if id == nil {
		id = jsontext.Value("null")
	}
	return message{ID: id, Error: encode(struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}{code, reason})}
}

func emptyResult(id jsontext.Value) message { return message{ID: id, Result: jsontext.Value("{}")} }

// locate finds the value at a path of keys. It is nil when there is none.
func locate(object jsontext.Value, path []string) (value jsontext.Value, end int) {
	// Most lookups are for a key that is absent, and need no parsing.
	if !bytes.Contains(object, []byte(path[0])) {
		return nil, 0
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), verbatim)
	for _, key := range path {
		if !enter(decoder, key) {
			return nil, 0
		}
	}
	value, _ = decoder.ReadValue() // the object was parsed before
	return value, int(decoder.InputOffset())
}

// enter moves the decoder from the start of an object to the value of key.
func enter(decoder *jsontext.Decoder, key string) bool {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	for decoder.PeekKind() == '"' {
		if name, err := decoder.ReadToken(); err == nil && name.String() == key {
			return true
		}
		if decoder.SkipValue() != nil {
			break
		}
	}
	return false
}

func get(object jsontext.Value, path ...string) jsontext.Value {
	value, _ := locate(object, path)
	return value
}

// replace changes the value at a path, if there is one.
func replace(object, value jsontext.Value, path ...string) jsontext.Value {
	old, end := locate(object, path)
	if old == nil {
		return object
	}
	return slices.Concat(object[:end-len(old)], value, object[end:])
}

// textOf is a string's text, and empty for anything else.
func textOf(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, value) // invalid UTF-8 is replaced
	return string(text)
}

// numberOf is an integer's value, and zero for anything else.
func numberOf(value jsontext.Value) int64 {
	number, _ := strconv.ParseInt(string(value), 10, 64)
	return number
}

func number(n int64) jsontext.Value { return strconv.AppendInt(nil, n, 10) }
