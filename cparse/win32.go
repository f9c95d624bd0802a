package cparse

import (
	_ "embed"
	"strings"
)

// win32Types has a sorted line "NAME type" for each scalar and pointer typedef of the Windows headers.
//
//go:embed builtin/win32.tsv
var win32Types string

// win32Type returns the definition of a Win32 typedef, or "". It searches the text itself, which needs no index.
func win32Type(name string) string {
	for lines := win32Types; lines != ""; {
		start := strings.LastIndexByte(lines[:len(lines)/2], '\n') + 1
		line, after, _ := strings.Cut(lines[start:], "\n")
		switch key, definition, _ := strings.Cut(line, "\t"); {
		case key == name:
			return definition
		case key < name:
			lines = after
		default:
			lines = lines[:start]
		}
	}
	return ""
}
