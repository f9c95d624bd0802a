package cparse

import (
	"cmp"
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"
)

// A source is one text. Tokens hold places as offsets in a space that all
// sources share, in which this one's text begins at base.
type source struct {
	name     string
	original string
	text     string  // original after folding
	shifts   []shift // how offsets in text map to original
	base     int32
	included bool

	lines   []int32 // where each line of original starts; made when first needed
	markers []marker
	guard   *symbol // the macro whose #ifndef covers the whole file
	once    bool
}

// A shift says that from this offset of the folded text on, the original is ahead by so many bytes.
type shift struct{ from, by int32 }

// A marker is a #line: the line at this offset of the folded text has that name and number.
type marker struct {
	offset, line int32
	name         string
}

// sources holds every text of a parse, and what there is to say about them.
type sources struct {
	all      []*source
	size     int32
	warnings []*Diagnostic
	errors   []*Diagnostic
	warned   map[string]bool

	errorCount int // those of functions too
	firstError *Diagnostic
}

func (s *sources) add(name, text string) *source {
	src := &source{name: name, original: text, base: s.size}
	s.all = append(s.all, src)
	if len(text) > MaxInput {
		src.original = ""
		s.refuse(src.base, "the input is larger than the limit of %d MB", MaxInput>>20)
	}
	if i := strings.IndexByte(text, 0); i >= 0 {
		s.refuse(src.base+int32(i), "this is not C text: it holds a NUL byte, as a binary file or UTF-16 without a byte order mark does")
	}
	src.text, src.shifts = fold(text)
	s.size += int32(len(src.text)) + 1
	return src
}

// find returns the source that holds a place, and the offset in its folded text.
func (s *sources) find(at int32) (*source, int32) {
	src := s.all[sort.Search(len(s.all), func(i int) bool { return s.all[i].base > at })-1]
	return src, at - src.base
}

// unfold turns an offset in the folded text into one in the original.
func (src *source) unfold(offset int32) int32 {
	if i := sort.Search(len(src.shifts), func(i int) bool { return src.shifts[i].from > offset }); i > 0 {
		offset += src.shifts[i-1].by
	}
	return min(offset, int32(len(src.original)))
}

// line returns the index of the line that holds an offset in the original.
func (src *source) line(offset int32) int {
	if src.lines == nil {
		text := src.original
		src.lines = make([]int32, 1, strings.Count(text, "\n")+1)
		if strings.Contains(text, "\r") { // alone, it ends a line too
			text = strings.NewReplacer("\r\n", " \n", "\r", "\n").Replace(text)
		}
		end := 0
		for line := range strings.Lines(text) {
			if end += len(line); strings.HasSuffix(line, "\n") {
				src.lines = append(src.lines, int32(end))
			}
		}
	}
	return sort.Search(len(src.lines), func(i int) bool { return src.lines[i] > offset }) - 1
}

// longLine is as much of a line as is looked at, so that a file of one line costs no more than another.
const longLine = 1024

// locate returns the position of a place, with its line cut there.
func (s *sources) locate(at int32) (pos Position, before, rest string) {
	src, folded := s.find(at)
	offset := src.unfold(folded)
	line := src.line(offset)
	before = strings.TrimPrefix(src.original[src.lines[line]:offset], "\ufeff")
	far := max(0, len(before)-longLine)
	before = before[far:]
	pos = Position{File: src.name, Line: line + 1, Column: far + utf8.RuneCountInString(before) + 1}
	if i := sort.Search(len(src.markers), func(i int) bool { return src.markers[i].offset > folded }); i > 0 {
		m := src.markers[i-1]
		pos.File, pos.Line = m.name, int(m.line)+line-src.line(src.unfold(m.offset))
	}
	return pos, before, src.original[offset:]
}

func (s *sources) position(at int32) Position {
	pos, _, _ := s.locate(at)
	return pos
}

// span returns the bytes of the first source that lie between two places.
func (s *sources) span(from, to int32) Span {
	main := s.all[0]
	if from >= to || int(to) > len(main.text) {
		return Span{}
	}
	start, last := int(main.unfold(from)), int(main.unfold(to-1))
	_, size := utf8.DecodeRuneInString(main.original[last:])
	return Span{start, last + size}
}

func (s *sources) diagnose(at int32, message string) *Diagnostic {
	pos, before, after := s.locate(at)
	after = after[:min(len(after), longLine)]
	if end := strings.IndexAny(after, "\r\n"); end >= 0 {
		after = after[:end]
	}
	pos.File = printable(pos.File)
	return &Diagnostic{Pos: pos, Message: printable(message), before: before, after: after}
}

// warn records a warning, unless the same has been said before.
func (s *sources) warn(at int32, format string, args ...any) {
	if len(s.warnings) >= maxWarnings {
		return
	}
	message := fmt.Sprintf(format, args...)
	if s.warned[message] {
		return
	}
	if s.warned == nil {
		s.warned = map[string]bool{}
	}
	s.warned[message] = true
	s.warnings = append(s.warnings, s.diagnose(at, message))
}

// retract takes back all warnings but the first n.
func (s *sources) retract(n int) {
	for _, d := range s.warnings[n:] {
		delete(s.warned, d.Message)
	}
	s.warnings = s.warnings[:n]
}

// report records an error that belongs to no function.
func (s *sources) report(d *Diagnostic) {
	s.countError(d)
	s.errors = append(s.errors, d)
}

// countError gives up on input that is nearly all errors, with the first of them.
func (s *sources) countError(d *Diagnostic) {
	s.firstError = cmp.Or(s.firstError, d)
	if s.errorCount++; s.errorCount > maxErrors {
		first := *s.firstError
		first.Message += fmt.Sprintf(" (and more errors than the limit of %d: is this C?)", maxErrors)
		panic(refusal{&first})
	}
}
