// Package unchecked tells "could not check" from a refusal, so that commands
// exit with the right code however deep the cause arose.
package unchecked

import (
	"errors"
	"fmt"
)

type markedError struct{ error }

func (e markedError) Unwrap() error { return e.error }

// Errorf formats an error that leaves the question open, as an outage or bad usage does.
func Errorf(format string, args ...any) error {
	return markedError{fmt.Errorf(format, args...)}
}

// Is reports whether err, or any error in it, came from [Errorf].
func Is(err error) bool { return errors.As(err, new(markedError)) }
