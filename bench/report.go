package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// report gathers the rows of the Markdown tables.
type report struct {
	costs, calls, outcomes [][]string
}

func (r *report) addCost(work, program string, c cost) {
	r.costs = append(r.costs, []string{
		work, program, duration(c.wall), duration(c.cpu), size(c.memory), strconv.Itoa(c.requests), size(c.downloaded), size(c.disk),
	})
}

func (r *report) addOutcome(work string, o outcome) {
	met := "**no**"
	if o.met {
		met = "yes"
	}
	r.outcomes = append(r.outcomes, []string{work, o.wanted, o.found, met})
}

func (r *report) String() string {
	return table([]string{"Work", "Program", "Time", "CPU", "Peak memory", "Requests", "Downloaded", "Disk"}, r.costs) +
		table([]string{"Route", "Median call", "Calls a second, eight at once", "Private memory", "Peak memory"}, r.calls) +
		table([]string{"Work", "Target", "Measured", "Met"}, r.outcomes)
}

func table(header []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	lines := []string{row(header), strings.Repeat("|-", len(header)) + "|"}
	for _, cells := range rows {
		lines = append(lines, row(cells))
	}
	return strings.Join(lines, "\n") + "\n\n"
}

func row(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func size(bytes int64) string {
	if bytes < megabyte {
		return fmt.Sprintf("%.0f KB", float64(bytes)/1000)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/megabyte)
}
