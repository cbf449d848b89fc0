package rule

import "fmt"

// Position is the finding's place as file:line:column, after its repository if that is not the list's.
func (f Finding) Position() string {
	place := f.File
	if f.Repository != "" {
		place = f.Repository + "//" + place
	}
	if f.Line == 0 {
		return place
	}
	return fmt.Sprintf("%s:%d:%d", place, f.Line, f.Column)
}
