package symbol

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/ianlancetaylor/demangle"
)

const (
	// harmlessLength is that of a name too short to stand for a huge tree.
	harmlessLength = 100
	// patience is thousands of times what a compiler's longest names take.
	patience = 2 * time.Second
)

var errTooSlow = errors.New("the name nests so that reading it does not end")

// An itaniumReading is a name's tree and text, or why it has none.
type itaniumReading struct {
	tree demangle.AST
	text string
	err  error
}

// readItanium fills in s, but for Name and Data, from a name that has no prefix or suffix. If it fails, s is unchanged.
func (s *Symbol) readItanium(name string) error {
	parse := parseItanium
	if len(name) > harmlessLength {
		parse = parseItaniumInTime
	}
	reading := parse(disguiseConventions(name))
	if reading.err == nil {
		s.Scheme, s.Bare, s.Declaration, s.itanium = Itanium, name, reading.text, reading.tree
	}
	return reading.err
}

// parseItaniumInTime gives up on the names for which package demangle needs exponential time
// and memory: it copies each substitution that holds a template parameter, and backtracks in
// conversion operators. It cannot be cancelled, so its input is wiped, and it fails at its next character.
func parseItaniumInTime(name string) itaniumReading {
	input, done := []byte(name), make(chan itaniumReading, 1)
	go func() { done <- parseItanium(unsafe.String(&input[0], len(input))) }()
	select {
	case reading := <-done:
		return reading
	case <-time.After(patience):
		clear(input)
		return itaniumReading{err: errTooSlow}
	}
}

func parseItanium(name string) (reading itaniumReading) {
	// Some malformed names give a tree on which package demangle panics.
	defer func() {
		if recover() != nil {
			reading.err = errors.New("not a well-formed Itanium C++ name")
		}
	}()
	tree, err := demangle.ToAST(name, demangle.Verbose) // as c++filt, which spells out std::string
	if err != nil {
		return itaniumReading{err: fmt.Errorf("not a well-formed Itanium C++ name: %w", err)}
	}
	if len(name) > harmlessLength {
		switch extent := measure(tree, map[demangle.AST]treeExtent{}); {
		case extent.depth > maxDepth:
			return itaniumReading{err: errTooDeep}
		case extent.nodes > maxText:
			return itaniumReading{err: errTooMuchText}
		}
	}
	if strings.Count(name, "F") > 1 || strings.Contains(name, "DOLj") { // function types are what need it
		tree = repair(tree)
	}
	text := spell(tree)
	if len(text) >= maxText {
		return itaniumReading{err: errTooMuchText}
	}
	return itaniumReading{tree: tree, text: text}
}

// sourceOf returns the name that a programmer gave, or else text, and whether it is a variable's.
func sourceOf(tree demangle.AST, text string) (name string, data bool) {
	switch node := tree.(type) {
	case *demangle.Clone:
		return sourceOf(node.Base, text)
	case *demangle.Typed:
		return withoutTags(spell(node.Name)), false
	case *demangle.Name, *demangle.Qualified, *demangle.Template, *demangle.TaggedName:
		return withoutTags(spell(node)), true
	case *demangle.Special:
		return text, hasAnyPrefix(node.Prefix, "vtable", "VTT", "typeinfo for", "typeinfo name", "guard variable")
	case *demangle.Special2: // a construction vtable
		return text, true
	}
	return text, false
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// withoutTags drops the likes of "[abi:cxx11]", which the compiler adds to a name.
func withoutTags(name string) string {
	parts := strings.Split(name, "[abi:")
	for i := 1; i < len(parts); i++ {
		_, parts[i], _ = strings.Cut(parts[i], "]")
	}
	return strings.Join(parts, "")
}

func spell(tree demangle.AST) string {
	return demangle.ASTToString(tree, demangle.MaxLength(log2MaxText))
}

// A treeExtent is how deep and how large a tree is when its substitutions are written out.
type treeExtent struct{ depth, nodes int }

// measure takes time in proportion to the name, however large the tree.
func measure(tree demangle.AST, known map[demangle.AST]treeExtent) treeExtent {
	extent, ok := known[tree]
	if ok {
		return extent
	}
	known[tree] = extent // in case the tree has a cycle
	atRoot := true
	tree.Traverse(func(child demangle.AST) bool {
		if atRoot {
			atRoot = false
			return true
		}
		inner := measure(child, known)
		extent.depth = max(extent.depth, inner.depth)
		extent.nodes = min(extent.nodes+inner.nodes, maxText)
		return false
	})
	extent.depth++
	extent.nodes++
	known[tree] = extent
	return extent
}
