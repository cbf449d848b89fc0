package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify/rule"
)

// Violation is one place where a value departs from a schema.
type Violation struct {
	// Path leads from the checked value to the offending one, or to the object that lacks a key.
	Path []string
	// Unknown marks a key that the schema does not allow.
	Unknown bool

	value   *jsondoc.Value
	missing string // the key that value lacks
	meant   string // the key or value that was probably meant
	problem string
}

// Check validates v, and returns at most one violation for each value or missing key, in file order.
func (s Schema) Check(v *jsondoc.Value) []Violation {
	var failure *jsonschema.ValidationError
	if !errors.As(s.compiled().Validate(v.Plain()), &failure) {
		return nil
	}
	c := collector{root: v, members: map[*jsondoc.Value]map[string]*jsondoc.Value{}}
	c.collect(failure)
	slices.SortFunc(c.found, func(a, b Violation) int {
		return cmp.Or(a.value.Start-b.value.Start, cmp.Compare(a.missing, b.missing), cmp.Compare(a.problem, b.problem))
	})
	return slices.CompactFunc(c.found, func(a, b Violation) bool { return a.value == b.value && a.missing == b.missing })
}

// Report validates v and records every violation under r.
func (s Schema) Report(log rule.Log, r *rule.Rule, file *rule.File, v *jsondoc.Value) bool {
	violations := s.Check(v)
	for _, violation := range violations {
		violation.Report(log, r, file)
	}
	return len(violations) == 0
}

// Report records the violation under r.
func (v Violation) Report(log rule.Log, r *rule.Rule, file *rule.File) {
	switch {
	case v.missing != "":
		log.Missing(r, file, v.value, v.missing)
	case v.Unknown && v.meant != "":
		log.Misspelt(r, file, v.value, v.meant)
	case v.Unknown:
		log.Add(r, file.Key(v.value), "unknown key %q", v.value.Key)
	default:
		finding := log.Add(r, file.Value(v.value), "%s %v", v.subject(), prose(v.problem))
		if v.meant != "" {
			finding.Rewrite(v.value.Span, v.meant)
		}
	}
}

// prose is our own text, which needs no masking.
type prose string

func (v Violation) subject() string {
	name := cmp.Or(strings.Join(v.Path, "."), v.value.Key)
	if name == "" {
		return "the value"
	}
	return strconv.Quote(name)
}

type collector struct {
	root    *jsondoc.Value
	members map[*jsondoc.Value]map[string]*jsondoc.Value
	found   []Violation
}

func (c *collector) collect(failure *jsonschema.ValidationError) {
	for _, cause := range failure.Causes {
		c.collect(cause)
	}
	if len(failure.Causes) > 0 {
		return
	}
	v := Violation{Path: failure.InstanceLocation, value: c.root}
	for _, step := range v.Path {
		v.value = c.child(v.value, step)
	}
	switch failed := failure.ErrorKind.(type) {
	case *kind.Required:
		for _, v.missing = range failed.Missing {
			c.found = append(c.found, v)
		}
	case *kind.AdditionalProperties:
		c.unknownKeys(v, failed.Properties, compile(failure.SchemaURL))
	default:
		v.problem, v.meant = describe(failure, v.value)
		c.found = append(c.found, v)
	}
}

// child indexes each object once, since one may hold a violation in each of many members.
func (c *collector) child(parent *jsondoc.Value, step string) *jsondoc.Value {
	if index, err := strconv.Atoi(step); err == nil && parent.Is(jsondoc.Array) {
		return parent.Items()[index]
	}
	if c.members[parent] == nil {
		c.members[parent] = map[string]*jsondoc.Value{}
		for _, member := range parent.Children() {
			c.members[parent][member.Key] = member
		}
	}
	return c.members[parent][step]
}

func (c *collector) unknownKeys(object Violation, unknown []string, s *jsonschema.Schema) {
	absent := slices.DeleteFunc(keys(s), func(key string) bool { return c.child(object.value, key) != nil })
	for _, key := range unknown {
		// A misspelt required key is reported once, as missing.
		if meant := rule.Nearest(key, absent); !slices.Contains(s.Required, meant) {
			path := append(slices.Clone(object.Path), key)
			c.found = append(c.found, Violation{Path: path, Unknown: true, value: c.child(object.value, key), meant: meant})
		}
	}
}

// describe words a violation, and names the right value where only its letter case was wrong.
func describe(failure *jsonschema.ValidationError, value *jsondoc.Value) (problem, meant string) {
	switch failed := failure.ErrorKind.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be %s, not %s", typeName(failed.Want), value.Kind()), ""
	case *kind.Enum:
		var choices []string
		for _, want := range failed.Want {
			choices = append(choices, fmt.Sprint(want))
		}
		if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value.Text()) }); i >= 0 {
			meant = choices[i]
		}
		return "must be one of " + strings.Join(choices, ", "), meant
	case *kind.Const:
		if failed.Want != nil {
			return fmt.Sprintf("must be %q", failed.Want), ""
		}
		return "is not allowed. " + adviceOf(failure), ""
	}
	return "cannot have this value. " + adviceOf(failure), ""
}

func adviceOf(failure *jsonschema.ValidationError) string {
	return strings.TrimSuffix(compile(failure.SchemaURL).Description, ".")
}

func typeName(allowed []string) string {
	for _, name := range []string{"an object", "an array", "a string", "an integer", "a number"} {
		if _, bare, _ := strings.Cut(name, " "); slices.Contains(allowed, bare) {
			return name
		}
	}
	return "a boolean"
}
