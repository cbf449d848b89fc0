package process

import (
	"bufio"
	"context"
	"io"
)

// RunLogged is [Run], with both outputs passed on by lines. A very long line comes in pieces.
func RunLogged(ctx context.Context, spec Spec, log func(line string)) error {
	printed, output := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		defer output.Close()
		ended <- Run(ctx, spec, Streams{Out: output, Err: output})
	}()
	for lines := bufio.NewReaderSize(printed, 64<<10); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return <-ended
		}
		log(string(line))
	}
}
