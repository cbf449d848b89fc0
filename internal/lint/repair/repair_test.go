package repair

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
	"github.com/marketplace-index/marketplace-index/verify"
)

func edit(file string, start, end int, text string) verify.Finding {
	return verify.Finding{File: file, Fix: &verify.Fix{Start: start, End: end, Text: text}}
}

func TestADraftMakesTheFixesItTakesAndNothingElse(t *testing.T) {
	const original = "0123456789abcdefghij"
	random, base := rand.New(rand.NewPCG(1, 2)), New(gittest.Files{"f": original}.FS())
	for range 500 {
		var fixes []verify.Finding
		for range 1 + random.IntN(5) {
			start := random.IntN(len(original) - 2)
			fixes = append(fixes, edit("f", start, start+random.IntN(4), strings.Repeat("X", random.IntN(3))))
		}
		draft, taken, err := base.With(fixes)
		testenv.Must(t, err)
		want := original
		for _, f := range slices.Backward(taken) {
			want = want[:f.Fix.Start] + f.Fix.Text + want[f.Fix.End:]
		}
		if got, _ := fs.ReadFile(draft, "f"); string(got) != want || len(taken) == 0 {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	if got, _ := fs.ReadFile(base, "f"); string(got) != original {
		t.Errorf("the first draft became %q", got)
	}
}

func TestSaveKeepsModesAndNeverOverwritesAnEdit(t *testing.T) {
	folder := gittest.Files{"a": "one", "b": "two", "link": gittest.Symlink("a")}.Write(t)
	testenv.Must(t, os.Chmod(filepath.Join(folder, "a"), 0o640))
	if _, _, err := New(os.DirFS(folder)).With([]verify.Finding{edit("link", 0, 1, "x")}); err == nil {
		t.Error("a symlink was taken for a file")
	}
	draft, _, err := New(os.DirFS(folder)).With([]verify.Finding{edit("a", 0, 1, "O"), edit("b", 0, 1, "T"), {Fix: &verify.Fix{Executable: "a"}}})
	testenv.Must(t, err)
	gittest.Files{"b": "edited"}.WriteInto(t, folder)
	err = draft.Save(folder)
	if got, _ := os.ReadFile(filepath.Join(folder, "a")); err == nil || string(got) != "one" {
		t.Fatalf("got %q, %v", got, err)
	}
	gittest.Files{"b": "two"}.WriteInto(t, folder)
	testenv.Must(t, draft.Save(folder))
	got, _ := os.ReadFile(filepath.Join(folder, "a"))
	if info, _ := os.Stat(filepath.Join(folder, "a")); string(got) != "One" || info.Mode() != 0o750 {
		t.Errorf("got %q with mode %v", got, info.Mode())
	}
}

func TestSetStringFollowsTheLayout(t *testing.T) {
	for before, want := range map[string]string{
		`{"a":1}`:                   `{"a":1,"sha":"x"}`,
		`{ "a": 1, "b" : [] }`:      `{ "a": 1, "b" : [], "sha" : "x" }`,
		"{\r\n\t\"a\": 1\r\n}":      "{\r\n\t\"a\": 1,\r\n\t\"sha\": \"x\"\r\n}",
		`{"sha": null, "a": "sha"}`: `{"sha": "x", "a": "sha"}`,
	} {
		fix := SetString([]byte(before), jsondoc.Parse([]byte(before)).Root, "sha", "x")
		if got := before[:fix.Start] + fix.Text + before[fix.End:]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
