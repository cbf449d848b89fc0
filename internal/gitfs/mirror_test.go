package gitfs_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gitfs"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
)

func TestErrorsDoNotSayWhereAMirrorIs(t *testing.T) {
	host, disk := gittest.NewHost(t), t.TempDir()
	host.Configure("url.file://"+disk+"/.insteadOf", "https://disk.example/")
	host.Setenv(t)
	client := gitfs.New(gitfs.Options{})
	defer client.Close()
	for _, url := range []string{"https://github.com/o/absent", "https://disk.example/o/absent"} {
		_, err := client.Session().Resolve(t.Context(), gitfs.Remote{URL: url}, "")
		if !errors.Is(err, gitfs.ErrNotFound) || !strings.Contains(err.Error(), "git's mirror") || strings.Contains(err.Error(), "127.0.0.1") || strings.Contains(err.Error(), disk) {
			t.Errorf("%s: %v", url, err)
		}
	}
}
