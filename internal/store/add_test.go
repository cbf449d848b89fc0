package store

import "testing"

func TestNamesAreToldFromSources(t *testing.T) {
	for want, texts := range map[bool][]string{
		true:  {"a", "a.b", "A: b", "a@list", "a@o/r", "a@o/r@v1", "a@https://h/r", "a@git@h:o/r", "a@./list", "a@/srv/a:b"},
		false: {"", ".", "..", "~", "./a", "./a@b", "/a", "o/r", "o/r@v1", "https://u:p@h/r", "git@h:o/r", "me@h:r@v1", "work:o/r"},
	} {
		for _, text := range texts {
			if isName(text) != want {
				t.Errorf("isName(%q) is %v", text, !want)
			}
		}
	}
}
