package term_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/marketplace-index/marketplace-index/internal/term"
)

const controls = "\x1b\r\n\a\x7f\u009b\u202e\u2028"

func randomText(random *rand.Rand) string {
	alphabet := []rune(controls + "ab é日'\"$`;*\\")
	text := make([]rune, random.IntN(12))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func TestNoControlReachesTheTerminal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := randomText(random)
		var line, table, encoded strings.Builder
		term.NewPrinter(&line).Linef("%s %v %s", text, errors.New(text), term.Red.Of(text))
		term.NewPrinter(&table).Table([][]term.Text{{term.Plain(text), term.Bold.Of(text)}})
		if err := term.NewPrinter(&encoded).JSON(text); err != nil {
			t.Fatal(err)
		}
		for _, output := range []string{line.String(), table.String(), encoded.String()} {
			if strings.ContainsAny(strings.TrimSuffix(output, "\n"), controls) {
				t.Fatalf("%q printed as %q", text, output)
			}
		}
		var decoded string
		if err := json.Unmarshal([]byte(encoded.String()), &decoded); err != nil || decoded != text {
			t.Fatalf("%q came back from JSON as %q, %v", text, decoded, err)
		}
	}
}

func TestQuotedTextIsOneShellWord(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var script, want strings.Builder
	for range 200 {
		text := randomText(random)
		script.WriteString("printf '[%s]' " + term.Quote(text) + "\n")
		want.WriteString("[" + text + "]")
	}
	got, err := exec.Command("sh", "-c", script.String()).Output()
	if err != nil || string(got) != want.String() {
		t.Errorf("the shell saw %q, %v", got, err)
	}
}

func TestTableAlignsByCharacters(t *testing.T) {
	var out strings.Builder
	printer := term.NewPrinter(&out)
	printer.Statusf("never shown in a pipe")
	printer.Table([][]term.Text{term.Heading("A", "B"), {term.Plain("ééé"), term.Plain("")}, {term.Plain("x"), term.Plain("y")}})
	if want := "A    B\nééé\nx    y\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestAge(t *testing.T) {
	for ago, want := range map[time.Duration]string{
		90 * time.Second: "1 minute ago", 47 * time.Hour: "47 hours ago", 100 * time.Hour: "4 days ago", -time.Hour: "ahead of this clock",
	} {
		if got := term.Age(time.Now().Add(-ago)); !strings.HasSuffix(got, want) {
			t.Errorf("%v: got %q, want %q", ago, got, want)
		}
	}
}
