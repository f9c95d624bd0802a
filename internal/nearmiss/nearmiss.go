// Package nearmiss says why a name does not resolve against a file: it finds
// the symbols that were probably meant, and how each differs from the name.
package nearmiss

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/callframe-abi/callframe/internal/objfile"
	"github.com/callframe-abi/callframe/internal/report"
	"github.com/callframe-abi/callframe/internal/spelling"
	"github.com/callframe-abi/callframe/symbol"
)

// mostShown limits the near misses of one name; an overloaded function may have hundreds.
const mostShown = 10

// shortestMistyped keeps sin from being taken for a slip of sinf.
const shortestMistyped = 6

// A Library is the symbols of the files of a link.
type Library struct {
	paths   []string
	entries []entry
	global  map[string]*entry // by each name that resolves to it
	// versioned holds the names that are also there with a version.
	versioned map[string]bool
}

// An entry is a symbol in an object.
type entry struct {
	objfile.Symbol
	object *objfile.Object
	path   string
}

// Open reads objects, archives, import libraries and shared libraries.
func Open(paths ...string) (*Library, error) {
	l := &Library{paths: paths, global: map[string]*entry{}, versioned: map[string]bool{}}
	for _, path := range paths {
		objects, err := objfile.Read(path)
		if err != nil {
			return nil, err
		}
		for i := range objects {
			for _, s := range objects[i].Symbols {
				l.entries = append(l.entries, entry{s, &objects[i], path})
			}
		}
	}
	for i := range slices.Backward(l.entries) { // so that the first definition wins, as in a link
		e := &l.entries[i]
		if e.Binding != objfile.Global {
			continue
		}
		l.global[e.Name] = e
		if bare, _, found := strings.Cut(e.Name, "@"); found && e.object.Format == objfile.ELF {
			l.versioned[bare] = true
		}
		if e.object.DLL {
			l.global[e.linkerName()], l.global["__imp_"+e.linkerName()] = e, e
		}
	}
	return l, nil
}

// linkerName returns the name by which an object refers to e. A 32-bit DLL
// exports it without the underscore, except that Microsoft's linker keeps all of _f@8.
func (e *entry) linkerName() string {
	exported := e.object.DLL && e.Binding == objfile.Global
	whole := strings.IndexAny(e.Name, "?@") == 0 || strings.Contains(e.Name, "@@") ||
		strings.HasPrefix(e.Name, "_") && !strings.HasPrefix(e.Name, "_Z") && strings.Contains(e.Name, "@")
	if exported && e.object.Underscore && !whole {
		return "_" + e.Name
	}
	return e.Name
}

// A name is a linker name with what it says.
type name struct {
	*symbol.Symbol
	text string
}

// readName takes what it cannot read for a plain name, which may still be misspelt.
func readName(text string) name {
	s, err := symbol.Read(text, nil)
	switch {
	case err != nil && strings.Contains(text, "("):
		s = readPrinted(text)
	case err != nil:
		s = &symbol.Symbol{Scheme: symbol.C, Bare: text, Name: text, ArgumentBytes: -1}
	}
	return name{s, text}
}

// readPrinted reads a C++ function as linkers print it: "ns::f(int)", "f(int)@4"
// or "int __cdecl f(int)". The result has no Bare name.
func readPrinted(text string) *symbol.Symbol {
	s := &symbol.Symbol{Scheme: symbol.Itanium, ArgumentBytes: -1}
	text, s.Import = strings.CutPrefix(text, "__declspec(dllimport) ")
	if declaration, count, found := strings.Cut(text, "@"); found {
		if n, err := strconv.Atoi(count); err == nil {
			text, s.Convention, s.ArgumentBytes, s.Bits = declaration, "stdcall", n, 32
		}
	}
	s.Declaration = text
	s.Name, _, _ = strings.Cut(text, "(")
	for _, convention := range []string{"cdecl", "stdcall", "fastcall", "thiscall", "vectorcall"} {
		if _, after, found := strings.Cut(s.Name, "__"+convention+" "); found {
			s.Scheme, s.Convention, s.Name = symbol.Microsoft, convention, after
		}
	}
	return s
}

// isPrinted reports whether the name was given as a declaration.
func (n name) isPrinted() bool { return n.Bare == "" && n.Declaration != "" }

func (n name) printsAs(other name) bool {
	return withoutSpaces(n.Declaration) == withoutSpaces(other.Declaration)
}

func withoutSpaces(text string) string { return strings.ReplaceAll(text, " ", "") }

// Find looks for a linker name, or for a C++ function as a linker prints it.
func (l *Library) Find(text string) report.Lookup {
	wanted := readName(text)
	lookup := report.Lookup{Symbol: text, File: strings.Join(l.paths, ", "), NearMisses: []report.NearMiss{}}
	if e := l.global[text]; e != nil {
		return found(lookup, e)
	}
	closest := unrelated
	seen := map[string]bool{}
	for i := range l.entries {
		e := &l.entries[i]
		if e.Binding == objfile.Undefined {
			lookup.Referenced = lookup.Referenced || e.Name == text
			continue
		}
		// Of a symbol that others can link to, a static namesake or a DLL's own record is of no interest.
		if e = cmp.Or(l.global[e.Name], e); seen[e.Name] {
			continue
		}
		seen[e.Name] = true
		p := pair{wanted: wanted, have: readName(e.linkerName()), entry: e}
		relation := relate(wanted, p.have)
		if relation == unrelated || relation > closest || l.hasCloserTwin(p) {
			continue
		}
		causes := p.causes(relation)
		if len(causes) == 0 {
			return found(lookup, e)
		}
		if relation < closest {
			closest, lookup.NearMisses = relation, nil
		}
		miss := report.NearMiss{Symbol: e.Name, Declaration: p.have.Declaration, Member: e.object.Member, Causes: causes}
		if len(l.paths) > 1 {
			miss.Member = objfile.Within(e.path, miss.Member)
		}
		lookup.NearMisses = append(lookup.NearMisses, miss)
	}
	slices.SortStableFunc(lookup.NearMisses, func(a, b report.NearMiss) int { return len(a.Causes) - len(b.Causes) })
	if extra := len(lookup.NearMisses) - mostShown; extra > 0 {
		lookup.NearMisses, lookup.Omitted = lookup.NearMisses[:mostShown], extra
	}
	return lookup
}

func found(lookup report.Lookup, e *entry) report.Lookup {
	return report.Lookup{
		Symbol: lookup.Symbol, File: e.path, Found: true, DefinedAs: e.Name, Member: e.object.Member,
		NearMisses: []report.NearMiss{},
	}
}

// hasCloserTwin reports whether the library has the same symbol under a name
// that is more like the wanted one, as import libraries and versioned ones do.
func (l *Library) hasCloserTwin(p pair) bool {
	twin := p.entry.Name
	switch {
	case p.entry.object.DLL:
		// Its own symbol table lists what it imports, and the decorated names of bare exports.
		return p.have.Import || p.entry.Binding != objfile.Global && l.global[p.have.Bare] != nil
	case p.have.Import && !p.wanted.Import:
		twin = strings.TrimPrefix(twin, "__imp_")
	case !p.have.Import && p.wanted.Import:
		twin = "__imp_" + twin
	case p.have.Version == "" && p.wanted.Version != "":
		return l.versioned[twin]
	case p.have.Version != "" && (p.wanted.Version == "" || strings.HasPrefix(p.have.Version, "@@")):
		twin = strings.TrimSuffix(twin, p.have.Version)
	default:
		return false
	}
	return l.global[twin] != nil
}

// A relation is how the source names of two symbols compare, the closest first.
type relation int

const (
	sameName     relation = iota // but for underscores at either end
	otherCharset                 // MessageBox and MessageBoxW
	otherCase
	otherScope
	mistyped
	unrelated
)

func relate(wanted, have name) relation {
	a, b := strings.Trim(wanted.Name, "_"), strings.Trim(have.Name, "_")
	switch {
	case a == "":
		return unrelated
	case a == b:
		return sameName
	case b == a+"A" || b == a+"W":
		return otherCharset
	case strings.EqualFold(a, b):
		return otherCase
	case unqualified(a) == unqualified(b):
		return otherScope
	case len(a) >= shortestMistyped && spelling.OneSlipApart(a, b):
		return mistyped
	}
	return unrelated
}

// unqualified returns what follows the last "::" that is not inside a template's arguments.
func unqualified(name string) string {
	start, depth := 0, 0
	for i, c := range name {
		switch {
		case c == '<':
			depth++
		case c == '>':
			depth--
		case depth == 0 && strings.HasPrefix(name[i:], "::"):
			start = i + len("::")
		}
	}
	return name[start:]
}
