package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/callframe-abi/callframe/internal/report"
)

const shownReasons = 8

// Text returns the result as a user reads it.
func (r *Result) Text(style report.Style) string {
	var b strings.Builder
	compiler := r.Compiler
	if r.Version != "" {
		compiler += " (" + r.Version + ")"
	}
	fmt.Fprintf(&b, "%s: %s\n", style.Paint(report.Strong, r.Target), report.Safe(compiler))
	for _, m := range r.Mismatches {
		b.WriteString("\n" + m.text(style, r.Seed))
	}
	if len(r.Mismatches) > 0 {
		b.WriteByte('\n')
	}
	outcome := style.Paint(report.Local, "no mismatch")
	if r.Mismatched > 0 {
		outcome = style.Paint(report.Bad, fmt.Sprint(r.Mismatched, " mismatched"))
	}
	fmt.Fprintf(&b, "  %s checked: %s, %s, %d lost\n", report.Count(r.Checked, "signature"), outcome,
		report.Count(r.KnownDifferences, "known difference"), r.LostCases)
	var table report.Table
	add := func(kind string, tallies []Tally) {
		if len(tallies) > shownReasons+1 {
			rest := Tally{Reason: "other reasons, which --format json lists"}
			for _, t := range tallies[shownReasons:] {
				rest.Count += t.Count
			}
			tallies = append(slices.Clone(tallies[:shownReasons]), rest)
		}
		for _, t := range tallies {
			table.Add(report.Cell{Text: fmt.Sprint(t.Count, " ", kind)}, report.Cell{Text: t.Reason, Tone: report.Faint})
		}
	}
	add("known", r.Known)
	add("lost", r.Lost)
	return b.String() + table.Text(style, 4)
}

func (m *Mismatch) text(style report.Style, seed *uint64) string {
	var b strings.Builder
	paragraph := func(tone report.Tone, text string) {
		for _, line := range report.Wrap(report.Safe(text), report.Columns-2) {
			b.WriteString("  " + style.Paint(tone, line) + "\n")
		}
	}
	paragraph(report.Bad, fmt.Sprintf("Mismatch in %s: expected %s, found %s", m.What, m.Expected, m.Found))
	if m.Contradiction {
		paragraph(report.Caution, "The compiler contradicts itself: its own caller and callee disagree.")
	}
	source := m.Source
	if m.Varargs != "" {
		source += " /* called with: " + m.Varargs + " */"
	}
	fmt.Fprintf(&b, "\n    %s\n\n", strings.ReplaceAll(source, "\n", "\n    "))
	if len(m.Values) > 0 {
		table := report.Table{Header: []string{"Value", "Type", "Expected", "Found"}}
		for _, v := range m.Values {
			found := report.Cell{Text: v.Found}
			if v.Written != "" {
				found.Text = "read from " + v.Found + "\nwritten to " + v.Written
			}
			if found.Text != v.Expected {
				found.Tone = report.Caution
			}
			table.Add(report.Cell{Text: v.Name}, report.Cell{Text: v.Type}, report.Cell{Text: v.Expected}, found)
		}
		b.WriteString(table.Text(style, 4) + "\n")
	}
	origin := m.Function
	if seed != nil {
		origin = fmt.Sprintf("case %d of seed %d", m.Case, *seed)
	}
	paragraph(report.Faint, "Shrunk from "+origin+". To repeat it:")
	return b.String() + "    " + report.Safe(m.Command) + "\n"
}
