// Package jsondoc parses JSON and keeps the byte span of every key and value, so
// that a finding can point at one and a repair can replace it.
//
// It reads past the faults that editors commonly leave, and names each with its
// position: whether one is fatal is the caller's decision.
package jsondoc

import (
	"encoding/json"
	"slices"
)

// Span is a range of bytes in the parsed file.
type Span struct{ Start, End int }

// Kind is a value's JSON type, worded for messages.
type Kind string

// The JSON types. Absent is the kind of a nil *Value.
const (
	Absent Kind = "nothing"
	Null   Kind = "null"
	Bool   Kind = "a boolean"
	Number Kind = "a number"
	String Kind = "a string"
	Array  Kind = "an array"
	Object Kind = "an object"
)

// Value is a JSON value. Its methods accept nil, which stands for an absent one.
type Value struct {
	// Span has no End when a syntax error cut the value short.
	Span
	// Key and KeySpan are set for a member of an object.
	Key     string
	KeySpan Span

	kind     Kind
	text     string
	children []*Value
}

// Kind returns the value's type.
func (v *Value) Kind() Kind {
	if v == nil {
		return Absent
	}
	return v.kind
}

// Is reports whether the value has one of the given types.
func (v *Value) Is(kinds ...Kind) bool { return slices.Contains(kinds, v.Kind()) }

// Unset reports whether the value is absent or null.
func (v *Value) Unset() bool { return v.Is(Absent, Null) }

// Complete reports whether the value was read to its end.
func (v *Value) Complete() bool { return v != nil && v.End > 0 }

// Text returns a string's content, and "" for any other type.
func (v *Value) Text() string {
	if v.Kind() != String {
		return ""
	}
	return v.text
}

// Literal returns a number or boolean as written, and "" for any other type.
func (v *Value) Literal() string {
	if !v.Is(Number, Bool) {
		return ""
	}
	return v.text
}

// Items returns an array's items.
func (v *Value) Items() []*Value {
	if v.Kind() != Array {
		return nil
	}
	return v.children
}

// Strings returns those of an array's items that are strings.
func (v *Value) Strings() []string {
	var texts []string
	for _, item := range v.Items() {
		if item.kind == String {
			texts = append(texts, item.text)
		}
	}
	return texts
}

// Get returns an object's member. Of a repeated key it returns the last, as JavaScript does.
func (v *Value) Get(key string) *Value {
	if v.Kind() != Object {
		return nil
	}
	for _, member := range slices.Backward(v.children) {
		if member.Key == key {
			return member
		}
	}
	return nil
}

// Members returns an object's members in file order, without those that a repeated key overrides.
func (v *Value) Members() []*Value {
	if v.Kind() != Object {
		return nil
	}
	last := make(map[string]*Value, len(v.children))
	for _, member := range v.children {
		last[member.Key] = member
	}
	if len(last) == len(v.children) {
		return v.children
	}
	return slices.DeleteFunc(slices.Clone(v.children), func(m *Value) bool { return last[m.Key] != m })
}

// Repeats returns the members of an object whose key an earlier member has.
func (v *Value) Repeats() []*Value {
	if v.Kind() != Object {
		return nil
	}
	var repeats []*Value
	seen := make(map[string]bool, len(v.children))
	for _, member := range v.children {
		if seen[member.Key] {
			repeats = append(repeats, member)
		}
		seen[member.Key] = true
	}
	return repeats
}

// Plain returns the value as encoding/json decodes it with UseNumber, which is what schema validators take.
func (v *Value) Plain() any {
	switch v.Kind() {
	case Bool:
		return v.text == "true"
	case Number:
		return json.Number(v.text)
	case String:
		return v.text
	case Array:
		items := make([]any, len(v.children))
		for i, item := range v.children {
			items[i] = item.Plain()
		}
		return items
	case Object:
		members := make(map[string]any, len(v.children))
		for _, member := range v.children {
			members[member.Key] = member.Plain()
		}
		return members
	default:
		return nil
	}
}

// Children returns an array's items or all of an object's members, repeated ones included.
func (v *Value) Children() []*Value {
	if v == nil {
		return nil
	}
	return v.children
}
