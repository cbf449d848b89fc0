package protocol

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"unicode"

	"github.com/marketplace-index/marketplace-index/internal/gitfs/pack"
)

const (
	one = "1111111111111111111111111111111111111111"
	two = "2222222222222222222222222222222222222222"
)

// canned is a server that always says the same.
type canned struct {
	greeting, reply string
	private         bool
}

func (c canned) Private() bool { return c.private }

func (c canned) Advertise(_ context.Context, read func(*bufio.Reader) error) error {
	return read(bufio.NewReader(strings.NewReader(c.greeting)))
}

func (c canned) Send(_ context.Context, _ Request, read func(*bufio.Reader) error) error {
	return read(bufio.NewReader(strings.NewReader(c.reply)))
}

func (c canned) conn() *Conn { return NewConn(c, new(atomic.Bool)) }

func lines(texts ...string) string {
	var out strings.Builder
	for _, text := range texts {
		fmt.Fprintf(&out, "%04x%s\n", len(text)+5, text)
	}
	return out.String()
}

var (
	greeting = lines("version 2", "fetch=shallow filter") + "0000"
	listings = []canned{
		{greeting: greeting, reply: lines(one+" refs/tags/v peeled:"+two, one+" refs/tags/v2") + "0000"},
		{greeting: lines("# service=git-upload-pack") + "0000" + lines(one+" HEAD\x00shallow", one+" refs/tags/v", two+" refs/tags/v^{}") + "0000"},
	}
)

func TestOnlyAWholeListingCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		names := []string{"refs/tags/v"}
		for _, whole := range listings {
			if refs, err := whole.conn().Refs(t.Context(), names); err != nil || len(refs) != 1 || refs[names[0]].String() != two {
				t.Errorf("%v, %v", refs, err)
			}
			cut := whole
			text := &cut.reply
			if *text == "" {
				text = &cut.greeting
			}
			for *text != "" {
				*text = (*text)[:len(*text)-1]
				if refs, err := cut.conn().Refs(t.Context(), names); err == nil {
					t.Errorf("%q lists %v", *text, refs)
				}
			}
		}
	})
}

func TestAServersWordsAreMadeSafe(t *testing.T) {
	for _, reply := range []string{lines("ERR no\x1b[2J\nway"), lines("packfile", "\x03no\x1b[2J\nway")} {
		for private, want := range map[bool]string{false: "the server reports an error: no [2J way", true: "the server reports an error"} {
			err := canned{greeting, reply, private}.conn().FetchCommit(t.Context(), nil, pack.ID{}, false)
			if err == nil || err.Error() != want {
				t.Errorf("%q, want %q", err, want)
			}
		}
	}
}

func FuzzReplies(f *testing.F) {
	for _, c := range listings {
		f.Add(c.greeting, c.reply)
	}
	f.Add(greeting, lines("shallow-info", "shallow "+one)+"0001"+lines("packfile", "\x02counting", "\x01PACK\x00\x00\x00\x02\x00\x00\x00\x00"+one[:19])+"0000")
	f.Fuzz(func(t *testing.T, greeting, reply string) {
		synctest.Test(t, func(t *testing.T) {
			conn, store := canned{greeting: greeting, reply: reply}.conn(), pack.NewStore(new(pack.Budget))
			defer store.Close()
			refs, err := conn.Refs(t.Context(), []string{"HEAD"})
			for _, err := range []error{err, conn.FetchCommit(t.Context(), store, refs["HEAD"], false)} {
				if err != nil && strings.ContainsFunc(err.Error(), unicode.IsControl) {
					t.Errorf("%q", err)
				}
			}
		})
	})
}
