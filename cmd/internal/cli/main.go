// Package cli is what the two programs share: exit codes, settings and output flags.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/marketplace-index/marketplace-index/internal/source"
	"github.com/marketplace-index/marketplace-index/internal/term"
	"github.com/marketplace-index/marketplace-index/internal/unchecked"
)

// Exit codes. Scripts depend on them.
const (
	exitRefused   = 1
	exitUnchecked = 2
)

// Exit ends a command that has already said all there is to say.
type Exit int

// The silent failures.
const (
	ErrFound     Exit = exitRefused
	ErrUnchecked Exit = exitUnchecked
)

func (e Exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

// Console holds the two streams: data goes to Out, progress and warnings to Err.
type Console struct {
	Out, Err *term.Printer
}

// NewConsole writes to the process's standard streams.
func NewConsole() Console {
	return Console{Out: term.NewPrinter(os.Stdout), Err: term.NewPrinter(os.Stderr)}
}

// Warn reports something that does not stop the command.
func (c Console) Warn(message string) { c.Err.Lines(source.Redact(message)) }

// version is set by release builds.
var version string

// Version is the release, or else the module version that Go recorded.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// Run executes a program's root command and returns its exit code.
func Run(root *cobra.Command, console Console) int {
	postponeFirstCollection()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal kills.
	context.AfterFunc(ctx, stop)

	addManual(root)
	started := false
	markStart(root, &started)
	root.Version, root.SilenceErrors, root.SilenceUsage = Version(), true, true
	command, err := root.ExecuteContextC(ctx)
	console.Err.Statusf("")
	if err = errors.Join(err, console.Out.Err()); err == nil {
		return 0
	}
	if exit, silent := errors.AsType[Exit](err); silent {
		return int(exit)
	}
	if ctx.Err() != nil {
		err = unchecked.Errorf("interrupted")
	}
	console.Warn(root.Name() + ": " + err.Error())
	if !started {
		console.Err.Linef("See `%s --help`.", command.CommandPath())
	}
	if !started || unchecked.Is(err) {
		return exitUnchecked
	}
	return exitRefused
}

// markStart tells bad usage, which cobra finds before it runs a command, from the command's own failure.
func markStart(command *cobra.Command, started *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range command.Commands() {
		markStart(child, started)
	}
}

// Group makes a command that only holds others, and refuses a word that is none of them.
func Group(use, short string, children ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: use, Short: short, Args: noUnknownCommand, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(children...)
	return group
}

func noUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %q?", args[0], near[0])
	}
	return fmt.Errorf("unknown command %q", args[0])
}
