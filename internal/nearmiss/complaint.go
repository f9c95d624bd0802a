package nearmiss

import (
	"regexp"
	"strings"
)

// NameIn returns the name in a linker's complaint, or else the text without the quotes that linkers put around names.
func NameIn(text string) string {
	if strings.Contains(text, " ") {
		for _, pattern := range [...]string{
			`" \((\?[^ )]+)\)`,                 // Microsoft's, after the declaration
			`unresolved external symbol (\S+)`, // Microsoft's, of a C name
			`undefined reference to ([^\n]+)`,  // GNU ld
			`undefined symbol: ([^\n]+)`,       // lld and the dynamic loader
			`"([^\n]+)", referenced from`,      // Apple's
		} {
			if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
				text = match[1]
				break
			}
		}
	}
	return strings.Trim(text, "`'\"‘’“” \t\r\n")
}
