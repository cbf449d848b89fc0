package units

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// patience is a little over the 90 seconds that systemd gives a unit to stop.
const patience = 2 * time.Minute

// Available reports whether the user's systemd answers.
func Available(ctx context.Context) bool { return systemctl(ctx, "show", "--property=Version") == nil }

// IsActive reports whether a unit is running.
func IsActive(ctx context.Context, name string) bool { return systemctl(ctx, "is-active", name) == nil }

func systemctl(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	command := exec.CommandContext(ctx, "systemctl", append([]string{"--user"}, args...)...)
	command.WaitDelay = time.Second
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("systemctl --user %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}
