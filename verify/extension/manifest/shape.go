package manifest

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// node is a value of the manifest, which may be absent, and what a finding about it needs.
type node struct {
	*jsondoc.Value
	*parser
	// path is the value's name in messages.
	path string
	code string
}

// shape checks a value that is present.
type shape func(node)

// prose is our own text, which needs no masking or clipping.
type prose string

func (n node) get(key string) node {
	n.Value, n.path = n.Get(key), strings.TrimPrefix(n.path+"."+key, ".")
	return n
}

func (n node) items() []node {
	items := make([]node, len(n.Items()))
	for i, item := range n.Items() {
		items[i] = node{item, n.parser, fmt.Sprintf("%s[%d]", n.path, i), n.code}
	}
	return items
}

func (n node) coded(code string) node {
	n.code = code
	return n
}

func (n node) present() bool { return n.Value != nil }

func (n node) isTrue() bool { return n.Literal() == "true" }

// trimmed returns a string as JavaScript's trim leaves it.
func (n node) trimmed() string { return trim(n.Text()) }

// texts returns the trimmed strings of an array.
func (n node) texts() []string {
	texts := n.Strings()
	for i, text := range texts {
		texts[i] = trim(text)
	}
	return texts
}

// refuse records that the value stops the host's parser.
func (n node) refuse(format string, args ...any) *rule.Finding {
	return n.fail(rule.ExtensionManifest, n.file.Value(n.Value), n.code, "%s "+format, append([]any{n.path}, args...)...)
}

func (n node) require(ok bool, problem string) {
	if !ok {
		n.refuse("%s", prose(problem))
	}
}

func (n node) is(kind jsondoc.Kind) bool {
	if !n.Is(kind) {
		n.refuse("must be %s, not %s", kind, n.Kind())
	}
	return n.Is(kind)
}

// field is one key of an object.
type field struct {
	key      string
	shape    shape
	required bool
	// code, if set, replaces the code of the enclosing object.
	code string
}

func must(key string, s shape) field { return field{key: key, shape: s, required: true} }

func may(key string, s shape) field { return field{key: key, shape: s} }

func (f field) as(code string) field {
	f.code = code
	return f
}

func (f field) check(object node) {
	if f.code != "" {
		object.code = f.code
	}
	if member := object.get(f.key); member.present() {
		f.shape(member)
	} else if f.required {
		object.fail(rule.ExtensionManifest, object.file.Value(object.Value), object.code, "%s is missing", member.path)
	}
}

// loose is an object whose unknown keys the host drops.
func loose(fields ...field) shape { return object(false, fields) }

// strict is an object whose unknown keys the host refuses.
func strict(fields ...field) shape { return object(true, fields) }

func object(closed bool, fields []field) shape {
	return func(n node) {
		if !n.is(jsondoc.Object) {
			return
		}
		known := make([]string, len(fields))
		for i, f := range fields {
			known[i] = f.key
			f.check(n)
		}
		n.log.CheckRepeats(rule.ExtensionManifest, n.file, n.Value)
		for _, member := range n.Members() {
			if !slices.Contains(known, member.Key) {
				n.unknownKey(member, meantFor(n.Value, member.Key, known), closed)
			}
		}
	}
}

func (n node) unknownKey(member *jsondoc.Value, meant string, closed bool) {
	at, hint := n.file.Key(member), prose("")
	if meant != "" {
		hint = prose(fmt.Sprintf("; did you mean %q?", meant))
	}
	var finding *rule.Finding
	if closed {
		finding = n.fail(rule.ExtensionManifest, at, n.code, "%s allows no key %q%s", n.path, member.Key, hint)
	} else {
		finding = n.log.Add(rule.ExtensionKey, at, "the unknown key %q is dropped%s", member.Key, hint)
	}
	if strings.EqualFold(member.Key, meant) {
		finding.Rewrite(member.KeySpan, meant)
	}
}

// then adds checks that relate the parts of a value. Like the host's, they run beside faults in those parts.
func (s shape) then(checks ...shape) shape {
	return func(n node) {
		s(n)
		for _, check := range checks {
			if n.Is(jsondoc.Object, jsondoc.Array) {
				check(n)
			}
		}
	}
}

const unbounded = math.MaxInt

func list(item shape, least, most int) shape {
	return func(n node) {
		if n.is(jsondoc.Array) {
			n.count(len(n.Items()), least, most, "items")
			for _, member := range n.items() {
				item(member)
			}
		}
	}
}

// record is an object whose keys the author chooses.
func record(key form, value shape, least, most int) shape {
	return func(n node) {
		if !n.is(jsondoc.Object) {
			return
		}
		n.count(len(n.Members()), least, most, "keys")
		for _, member := range n.Members() {
			named := node{member, n.parser, n.path + "." + member.Key, n.code}
			named.require(key.holds(member.Key), "has a key that is not "+key.wanted)
			value(named)
		}
	}
}

func (n node) count(have, least, most int, unit prose) {
	switch {
	case have == 0 && least > 0:
		n.refuse("must not be empty")
	case have < least:
		n.refuse("must have at least %d %s", least, unit)
	case have > most:
		n.refuse("has %d %s; the limit is %d", have, unit, most)
	}
}

// unique refuses repeats among an array's strings, or with a key among its objects' members.
func unique(key string) shape {
	return func(n node) {
		seen := map[string]bool{}
		for _, item := range n.items() {
			if key != "" {
				item = item.get(key)
			}
			if text := item.trimmed(); text != "" && seen[text] {
				item.refuse("repeats %q", text)
			}
			seen[item.trimmed()] = true
		}
	}
}

func set(item shape, least, most int) shape { return list(item, least, most).then(unique("")) }

func text(least, most int) shape {
	return func(n node) {
		if n.is(jsondoc.String) {
			n.count(length(n.trimmed()), least, most, "characters")
		}
	}
}

func oneOf(choices ...string) shape {
	return func(n node) {
		if n.Is(jsondoc.String) && slices.Contains(choices, n.Text()) {
			return
		}
		finding := n.refuse("must be one of: %s", prose(strings.Join(choices, ", ")))
		if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, n.trimmed()) }); i >= 0 {
			finding.Rewrite(n.Span, choices[i])
		}
	}
}

func integer(least, most int) shape {
	return func(n node) {
		number, err := strconv.ParseFloat(n.Literal(), 64)
		switch {
		case err == nil && number == math.Trunc(number) && number >= float64(least) && number <= float64(most):
		case least == most:
			n.refuse("must be the number %d", least)
		default:
			n.refuse("must be a whole number from %d to %d", least, most)
		}
	}
}

func boolean(n node) { n.is(jsondoc.Bool) }

func onlyTrue(n node) { n.require(n.isTrue(), "must be true or left out") }

// either picks a shape by whether the value is an object.
func either(scalar, object shape) shape {
	return func(n node) {
		if n.Is(jsondoc.Object) {
			object(n)
		} else {
			scalar(n)
		}
	}
}

// byKind picks a shape by an object's "kind".
func byKind(first string, a shape, second string, b shape) shape {
	return func(n node) {
		switch {
		case !n.is(jsondoc.Object):
		case n.Get("kind").Text() == first:
			a(n)
		case n.Get("kind").Text() == second:
			b(n)
		default:
			must("kind", oneOf(first, second)).check(n)
		}
	}
}

// anything is a key that is checked elsewhere.
func anything(node) {}

// someOf requires at least one of the keys.
func someOf(keys ...string) shape {
	return func(n node) {
		n.require(slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) != nil }), "needs one of: "+strings.Join(keys, ", "))
	}
}

// onlyWith allows a key only where another has a certain value.
func onlyWith(key, other, value string) shape {
	return func(n node) {
		if member := n.get(key); member.present() && n.Get(other).Text() != value {
			member.refuse("is allowed only with %q: %q", other, value)
		}
	}
}

// exactlyWith also requires the key there.
func exactlyWith(key, other, value string) shape {
	return func(n node) {
		onlyWith(key, other, value)(n)
		if n.Get(other).Text() == value {
			must(key, anything).check(n)
		}
	}
}

// meantFor returns the known key, absent from object, that an unknown key is a slip for.
func meantFor(object *jsondoc.Value, key string, known []string) string {
	if meant := rule.Nearest(key, known); object.Get(meant) == nil {
		return meant
	}
	return ""
}
