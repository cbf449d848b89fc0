package jsondoc

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var faulty = []struct {
	text         string
	cause        Cause
	line, column int
	whole        bool
}{
	{"\ufeff{}", BOM, 1, 1, true},
	{"{\"ключ\": 1, // why\r\n\"b\": \"//\"}", Comment, 1, 13, true},
	{"[1, /* \" */ 2]", Comment, 1, 5, true},
	{"{\n  \"a\": [\"\\\",]\"],\n}", TrailingComma, 2, 16, true},
	{"{\"a\": 1,\n \"a\": 2}", RepeatedKey, 2, 2, true},
	{"[\"caf\xe9\"]", BadUTF8, 1, 2, true},
	{`["\ud800"]`, BadUTF8, 1, 2, true},
	{"\xff\xfe[\x00]\x00", UTF16, 1, 1, false},
	{"\xfe\xff\x00[\x00]", UTF16, 1, 1, false},
	{" \n", Syntax, 1, 1, false},
	{"{\"a\": 1\n \"b\": 2}", Syntax, 2, 2, false},
	{"{'a': 1}", Syntax, 1, 2, false},
	{"[1, 2", Syntax, 1, 6, false},
	{"[1 /* open", Syntax, 1, 4, false},
	{"{} {}", Syntax, 1, 4, false},
	{strings.Repeat("[", MaxDepth+1), PastLimit, 1, MaxDepth + 1, false},
}

func TestFaultsNameTheirCauseAndPosition(t *testing.T) {
	for _, c := range faulty {
		doc := Parse([]byte(c.text))
		if len(doc.Faults) != 1 {
			t.Errorf("%q: got %+v", c.text, doc.Faults)
			continue
		}
		line, column := Position([]byte(c.text), doc.Faults[0].Start)
		if doc.Faults[0].Cause != c.cause || line != c.line || column != c.column || doc.Root.Complete() != c.whole {
			t.Errorf("%q: got %+v at %d:%d, read whole: %t", c.text, doc.Faults[0], line, column, doc.Root.Complete())
		}
	}
}

func TestLimitsHoldAtTheBoundary(t *testing.T) {
	for over := range 2 {
		for name, text := range map[string]string{
			"depth":  strings.Repeat("[", MaxDepth+over) + strings.Repeat("]", MaxDepth+over),
			"bytes":  "0" + strings.Repeat(" ", MaxBytes-1+over),
			"values": "[0" + strings.Repeat(",0", MaxValues-2+over) + "]",
		} {
			if fault, refused := Parse([]byte(text)).Fault(); refused != (over == 1) || refused && fault.Cause != PastLimit {
				t.Errorf("%s, %d over: got %+v", name, over, fault)
			}
		}
	}
}

func TestAccessors(t *testing.T) {
	root := Parse([]byte(`{"a": 1, "list": ["x", true, "y"], "a": null}`)).Root
	if !root.Get("a").Unset() || len(root.Members()) != 2 || len(root.Children()) != 3 || root.Repeats()[0] != root.Get("a") {
		t.Errorf("the last of a repeated key must count: %+v", root.Members())
	}
	if list := root.Get("list"); !slices.Equal(list.Strings(), []string{"x", "y"}) || list.Items()[1].Literal() != "true" || list.Items()[1].Text() != "" {
		t.Errorf("got %+v", list)
	}
	if absent := root.Get("no").Get("deeper"); absent.Kind() != Absent || absent.Items() != nil || absent.Complete() {
		t.Errorf("got %+v", absent)
	}
}

func TestWhatPrecedesASyntaxErrorIsKept(t *testing.T) {
	items := Parse([]byte(`{"items": [{"a": 1}, {"b": oops}]}`)).Root.Get("items").Items()
	if len(items) != 2 || !items[0].Complete() || items[1].Complete() {
		t.Errorf("got %+v", items)
	}
}

func TestLine(t *testing.T) {
	data := []byte("\ufeffone\r\ntwo")
	for offset, want := range map[int]string{0: "one", 6: "one", 7: "one", 8: "two", 99: "two"} {
		if line := Line(data, offset); string(data[line.Start:line.End]) != want {
			t.Errorf("%d: got %q", offset, data[line.Start:line.End])
		}
	}
}

func decode(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return value
}

func checkSpans(t *testing.T, data []byte, v *Value) {
	t.Helper()
	if !reflect.DeepEqual(decode(data[v.Start:v.End]), v.Plain()) || v.KeySpan.End > 0 && decode(data[v.KeySpan.Start:v.KeySpan.End]) != v.Key {
		t.Errorf("the spans of %+v are wrong", v)
	}
	for _, child := range v.Children() {
		checkSpans(t, data, child)
	}
}

func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add([]byte(`{"a" : [1.5e3 , true,null, "\u00e9\n"], "": {}}`))
	for _, c := range faulty {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc := Parse(data)
		for _, fault := range doc.Faults {
			if fault.Start < 0 || fault.Start > fault.End || fault.End > len(data) {
				t.Fatalf("%+v is outside the file", fault)
			}
			if fault.Cause == PastLimit || fault.Cause == BadUTF8 {
				return
			}
		}
		if _, broken := doc.Fault(RepeatedKey); broken == json.Valid(data) {
			t.Fatalf("got %+v", doc.Faults)
		} else if !broken {
			checkSpans(t, data, doc.Root)
		}
	})
}
