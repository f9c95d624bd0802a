package cparse

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// fold does what comes before lexing. It joins continued lines, turns a lone
// CR into a newline and, outside string literals, drops invisible characters
// and replaces typographic look-alikes. The shifts lead back to the original.
func fold(text string) (string, []shift) {
	var (
		out    strings.Builder
		shifts []shift
		copied int
	)
	for i := 0; i < len(text); {
		c := text[i]
		if c < utf8.RuneSelf && c != '\\' && c != '\r' && c != ctrlZ && c != escapeByte {
			i++
			continue
		}
		with, size, changed := foldAt(text, i)
		if changed {
			if copied == 0 {
				out.Grow(len(text))
			}
			out.WriteString(text[copied:i])
			out.WriteString(with)
			copied = i + size
			if len(with) != size {
				shifts = addShift(shifts, shift{int32(out.Len()), int32(copied - out.Len())})
			}
		}
		i += size
	}
	if copied == 0 {
		return text, nil
	}
	out.WriteString(text[copied:])
	return out.String(), shifts
}

const (
	ctrlZ      = 0x1a // ends files that were saved under DOS
	escapeByte = 0x1b
)

func addShift(shifts []shift, s shift) []shift {
	if n := len(shifts); n > 0 && shifts[n-1].from == s.from {
		shifts = shifts[:n-1]
	}
	return append(shifts, s)
}

// foldAt returns what the size bytes at text[i] become.
func foldAt(text string, i int) (with string, size int, changed bool) {
	switch text[i] {
	case '\\':
		rest := strings.TrimLeft(text[i+1:], " \t")
		if after := strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n"); len(after) < len(rest) {
			return "", len(text) - i - len(after), true
		}
		return universalName(text[i:])
	case '\r':
		return "\n", 1, !strings.HasPrefix(text[i+1:], "\n")
	case escapeByte: // a terminal's colours, and the clearing that grep adds to them
		code, ok := strings.CutPrefix(text[i+1:], "[")
		if rest := strings.TrimLeft(code, "0123456789;"); ok && (strings.HasPrefix(rest, "m") || strings.HasPrefix(rest, "K")) {
			return "", len(text) - i - len(rest) + 1, true
		}
		return "", 1, false
	case ctrlZ:
		return " ", 1, true
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	if size == 1 && text[i] == 0xa0 { // the no-break space of Latin-1 and Windows-1252
		return " ", 1, true
	}
	with, changed = lookAlike(r)
	return with, size, changed && !inString(text, i)
}

// universalName decodes \U000000e9, as GCC's preprocessor writes é in a name. It leaves every other escape.
func universalName(text string) (with string, size int, changed bool) {
	const length = len(`\U000000e9`)
	if len(text) >= length && text[1] == 'U' {
		if n, err := strconv.ParseUint(text[2:length], 16, 21); err == nil && n >= 0xa0 {
			if with, ok := lookAlike(rune(n)); ok && with != `"` {
				return with, length, true
			}
			return string(rune(n)), length, true
		}
	}
	if strings.HasPrefix(text, `\\U`) {
		return "", 2, false
	}
	return "", 1, false
}

// inString reports whether text[i] lies between two plain quotes on its line.
func inString(text string, i int) bool {
	const reach = 200
	before, after := text[max(0, i-reach):i], text[i:min(len(text), i+reach)]
	if !strings.Contains(before, `"`) {
		return false
	}
	before = before[strings.LastIndexByte(before, '\n')+1:]
	if strings.Count(before, `"`)%2 == 0 {
		return false
	}
	after, _, _ = strings.Cut(after, "\n")
	return strings.Contains(after, `"`)
}

// isInvisible reports whether r is a byte order mark, a zero-width space, a soft hyphen or the like.
func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector)
}

// lookAlike returns the ASCII that r stands for in typeset text.
func lookAlike(r rune) (string, bool) {
	switch r {
	case '“', '”', '„', '‟', '″', '«', '»':
		return `"`, true
	case '‘', '’', '‚', '‛', '′':
		return "'", true
	case '…', '⋯':
		return "...", true
	case '‐', '‑', '‒', '–', '—', '−':
		return "-", true
	case '∗', '⁎', '✱', '⋆', '×':
		return "*", true
	case '⁄', '∕':
		return "/", true
	case '⟨', '‹':
		return "<", true
	case '⟩', '›':
		return ">", true
	case '\u037e': // the Greek question mark
		return ";", true
	case '、':
		return ",", true
	case 'ˆ':
		return "^", true
	case '∼', '˜':
		return "~", true
	case 'ﬀ', 'ﬁ', 'ﬂ', 'ﬃ', 'ﬄ', 'ﬅ', 'ﬆ': // ligatures, from PDF files
		return [...]string{"ff", "fi", "fl", "ffi", "ffl", "st", "st"}[r-'ﬀ'], true
	case '\u0085', '\u2028', '\u2029':
		return "\n", true
	}
	switch {
	case '！' <= r && r <= '～': // full-width forms
		return string(r - '！' + '!'), true
	case unicode.IsSpace(r):
		return " ", true
	}
	return "", isInvisible(r)
}
