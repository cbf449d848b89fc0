package testenv

import "reflect"

// Reporter is the part of testing.TB that fails a test without ending it.
type Reporter interface {
	Helper()
	Errorf(format string, args ...any)
}

// Equal fails the test, which goes on, unless got and want are deeply equal.
func Equal[T any](t Reporter, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
