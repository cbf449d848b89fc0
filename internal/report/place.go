package report

import "path"

// place is where a forge shows a finding: a file of the linted repository, from its top.
type place struct {
	file         string
	line, column int
}

// placer returns a function that gives a finding's place and message. A fault in
// another repository is shown at the entry that leads there.
func (r *Report) placer() func(Finding) (place, string) {
	sources := map[string]place{}
	for _, entry := range r.Entries {
		if _, taken := sources[entry.Name]; !taken {
			sources[entry.Name] = place{file: path.Join(r.FromTop, entry.File), line: entry.Line}
		}
	}
	return func(f Finding) (place, string) {
		if f.Repository != "" {
			return sources[f.Entry], f.Position() + ": " + f.Message
		}
		return place{path.Join(r.FromTop, f.File), f.Line, f.Column}, f.Message
	}
}
