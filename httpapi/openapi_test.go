package httpapi_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

// spec checks replies against the OpenAPI document that the server serves.
type spec struct {
	document any
	compiler *jsonschema.Compiler
	// pending holds each described "route status" that no reply has had yet.
	pending map[string]bool
}

func loadSpec(t *testing.T, text string) *spec {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	testenv.Must(t, err)
	s := &spec{document: document, compiler: jsonschema.NewCompiler(), pending: map[string]bool{}}
	for route := range s.at("paths") {
		for status := range s.at("paths", route, "get", "responses") {
			s.pending[route+" "+status] = status != "default"
		}
	}
	for name, schema := range s.at("components", "schemas") {
		// These two are parts of larger objects, which are closed instead.
		if name != "Marketplace" && name != "Entry" {
			forbidUndescribed(schema)
		} else {
			forbidUndescribedBelow(schema)
		}
	}
	s.compiler.AssertFormat()
	testenv.Must(t, s.compiler.AddResource("urn:openapi", document))
	return s
}

// forbidUndescribed makes a field that the document lacks an error. The served
// document cannot say so, because later versions add fields.
func forbidUndescribed(schema any) {
	if object, ok := schema.(map[string]any); ok {
		object["unevaluatedProperties"] = false
		forbidUndescribedBelow(object)
	}
}

func forbidUndescribedBelow(schema any) {
	object := schema.(map[string]any)
	forbidUndescribed(object["items"])
	forbidUndescribed(object["additionalProperties"])
	properties, _ := object["properties"].(map[string]any)
	for _, property := range properties {
		forbidUndescribed(property)
	}
	parts, _ := object["allOf"].([]any)
	for _, part := range parts {
		forbidUndescribedBelow(part)
	}
}

// at follows keys, and a reference at their end.
func (s *spec) at(keys ...string) map[string]any {
	node, _ := s.document.(map[string]any)
	for _, key := range keys {
		node, _ = node[key].(map[string]any)
	}
	if ref, ok := node["$ref"].(string); ok {
		return s.at(strings.Split(ref, "/")[1:]...)
	}
	return node
}

func (s *spec) check(t *testing.T, route string, r reply) {
	t.Helper()
	response := s.at("paths", route, "get", "responses", strconv.Itoa(r.status))
	s.pending[fmt.Sprint(route, " ", r.status)] = false
	content, _ := response["content"].(map[string]any)
	media, ok := content[r.header.Get("Content-Type")].(map[string]any)
	if response != nil && r.status == http.StatusNotModified {
		return
	} else if !ok {
		t.Fatalf("%s: %d %s is not described", route, r.status, r.header.Get("Content-Type"))
	}
	ref, err := url.Parse(media["schema"].(map[string]any)["$ref"].(string))
	testenv.Must(t, err)
	schema, err := s.compiler.Compile("urn:openapi#" + ref.Fragment)
	testenv.Must(t, err)
	body, err := jsonschema.UnmarshalJSON(strings.NewReader(r.body))
	testenv.Must(t, err)
	if err := schema.Validate(body); err != nil {
		t.Errorf("%s: %v", route, err)
	}
}

func (s *spec) unseen() []string {
	maps.DeleteFunc(s.pending, func(_ string, pending bool) bool { return !pending })
	return slices.Sorted(maps.Keys(s.pending))
}
