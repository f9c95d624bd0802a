package report

import "strings"

// A page collects a view that reads as terminal text or as Markdown. Its
// methods each add one block, with a blank line before it.
type page struct {
	strings.Builder
	style    Style
	markdown bool
}

// bodyIndent sets text off from its heading.
const bodyIndent = 2

func (p *page) block(text string) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	p.WriteString(text)
}

// heading starts a section about something named, which is shown as C.
func (p *page) heading(name, source string, facts ...string) {
	subtitle := strings.Join(facts, " · ")
	if p.markdown {
		p.block("### " + MarkdownCode(name) + "\n")
		if source != name {
			p.block(MarkdownBlock("c", Safe(source)+";"))
		}
		if subtitle != "" {
			p.block(MarkdownText(subtitle) + "\n")
		}
		return
	}
	p.block(p.wrapped(Strong, source, 0, 4) + p.wrapped(Faint, subtitle, 0, 0))
}

// wrapped indents the first line of text by first columns, and the others by rest.
func (p *page) wrapped(tone Tone, text string, first, rest int) string {
	if text == "" {
		return ""
	}
	text = Safe(text)
	if first+Width(text) <= Columns {
		return spaces(first) + p.style.Paint(tone, text) + "\n"
	}
	var out strings.Builder
	for _, line := range Wrap(text, Columns-max(first, rest)) {
		out.WriteString(spaces(first) + p.style.Paint(tone, line) + "\n")
		first = rest
	}
	return out.String()
}

func (p *page) paragraph(tone Tone, text string) {
	if p.markdown {
		p.block(MarkdownText(text) + "\n")
	} else {
		p.block(p.wrapped(tone, text, bodyIndent, bodyIndent))
	}
}

func (p *page) table(t *Table) {
	if p.markdown {
		p.block(t.Markdown())
	} else {
		p.block(t.Text(p.style, bodyIndent))
	}
}

// A fact is a line of a list, under a short label.
type fact struct {
	label, text string
	tone        Tone
}

func (p *page) facts(list []fact) {
	if len(list) == 0 {
		return
	}
	var (
		table   Table
		bullets strings.Builder
	)
	for _, f := range list {
		table.Add(Cell{Text: f.label, Tone: max(f.tone, Strong)}, Cell{Text: f.text})
		bullets.WriteString("- **" + MarkdownText(f.label) + ":** " + MarkdownText(f.text) + "\n")
	}
	if p.markdown {
		p.block(bullets.String())
	} else {
		p.table(&table)
	}
}

func (p *page) picture(picture Picture) {
	if p.markdown {
		p.paragraph(Plain, picture.Title)
		p.block(MarkdownBlock("text", picture.Text(Style{}, 0)))
	} else {
		p.block(p.wrapped(Plain, picture.Title, bodyIndent, bodyIndent) + picture.Text(p.style, bodyIndent))
	}
}
