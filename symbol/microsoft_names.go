package symbol

import (
	"slices"
	"strconv"
	"strings"
)

// An msName is the qualified name of a symbol.
type msName struct {
	text string
	role nameRole
}

// A nameRole marks the names whose text depends on what follows them.
type nameRole uint8

const (
	ordinaryName nameRole = iota
	constructorName
	destructorName
	conversionName
)

// symbolName reads the name of a function or variable.
func (r *msReader) symbolName() msName {
	var first msName
	switch {
	case r.take("?$"):
		first = r.template() // unlike a class template, it cannot be referred back to
	case r.take("?"):
		first = r.operator()
	default:
		first.text = r.namePart()
	}
	var room [8]string
	parts := r.scopes(append(room[:0], first.text))
	if first.role == constructorName || first.role == destructorName {
		if len(parts) == 1 {
			r.expected("a class")
			return msName{}
		}
		parts[0] = parts[1] + first.text
		if first.role == destructorName {
			parts[0] = "~" + parts[0]
		}
	}
	return msName{r.qualify(parts), first.role}
}

// typeName reads the qualified name of a class or enum.
func (r *msReader) typeName() string {
	var room [8]string
	return r.qualify(r.scopes(append(room[:0], r.namePart())))
}

// scopes appends the namespaces, classes and functions around a name, innermost first.
func (r *msReader) scopes(parts []string) []string {
	for r.until("@") {
		switch {
		case r.peek() != '?' || strings.HasPrefix(r.rest, "?$"):
			parts = append(parts, r.namePart())
		case !r.atBlock() && r.take("?A"):
			if !r.take("@") {
				r.remember(r.word()) // a hash of the source file
			}
			parts = append(parts, "`anonymous namespace'")
		default:
			r.need("?")
			block := strconv.FormatUint(r.unsigned(), 10)
			r.need("?")
			parts = append(parts, "`"+r.symbol().text+"'::`"+block+"'")
		}
	}
	return parts
}

// atBlock tells block 0 of a function from an anonymous namespace that has no hash.
func (r *msReader) atBlock() bool { return strings.HasPrefix(r.rest, "?A@??") }

// qualify joins parts, which are innermost first.
func (r *msReader) qualify(parts []string) string {
	if len(parts) == 1 {
		return parts[0]
	}
	p := r.printer()
	for i, part := range slices.Backward(parts) {
		p.add(part)
		if i > 0 {
			p.add("::")
		}
	}
	return r.finish(p)
}

// namePart reads an identifier, a class template or a reference to an earlier one.
func (r *msReader) namePart() string {
	if c := r.peek(); c >= '0' && c <= '9' {
		if int(c-'0') >= r.seen.numNames {
			r.expected("a reference to an earlier name")
			return ""
		}
		r.rest = r.rest[1:]
		return r.seen.names[c-'0']
	}
	if !r.take("?$") {
		return r.identifier()
	}
	name := r.template()
	if name.role != ordinaryName {
		r.expected("the name of a class template")
	}
	r.remember(name.text)
	return name.text
}

func (r *msReader) identifier() string {
	if isDigit(r.peek()) {
		r.expected("an identifier")
	}
	name := r.word()
	r.remember(name)
	return name
}

// word reads up to and including the next "@".
func (r *msReader) word() string {
	end := strings.IndexByte(r.rest, '@')
	switch {
	case end < 0:
		r.rest = ""
		r.need("@")
		return ""
	case end == 0 || r.rest[0] == '?':
		r.expected("an identifier")
		return ""
	}
	word := r.rest[:end]
	r.rest = r.rest[end+1:]
	return word
}

func (r *msReader) remember(name string) {
	m := &r.seen
	if m.numNames < len(m.names) && !slices.Contains(m.names[:m.numNames], name) {
		m.names[m.numNames] = name
		m.numNames++
	}
}

// template reads what follows "?$": a name and its arguments.
func (r *msReader) template() msName {
	if !r.enter() {
		return msName{}
	}
	defer r.leave()
	outer := r.seen
	r.seen = msMemory{}
	var name msName
	if r.take("?") {
		name = r.operator()
	} else {
		name.text = r.identifier()
	}
	var room [8]string
	arguments := room[:0]
	for r.until("@") {
		emptyPack := r.take("$$V") || r.take("$$Z") || r.take("$$$V") || r.take("$S")
		if !emptyPack {
			arguments = append(arguments, r.templateArgument())
		}
	}
	r.seen = outer

	p := r.printer()
	p.add(name.text, "<")
	for i, argument := range arguments {
		if i > 0 {
			p.add(", ")
		}
		p.add(argument)
	}
	p.add(">")
	return msName{r.finish(p), name.role}
}

func (r *msReader) templateArgument() string {
	switch {
	case r.take("$$Y"): // an alias template
		return r.typeName()
	case r.take("$$B"): // an array
		return r.declare("", r.anyType(), "")
	case r.peek() != '$' || strings.HasPrefix(r.rest, "$$"):
		return r.declare("", r.anyType(), "")
	case r.take("$M"): // an auto parameter: the value's type, which is not shown, comes first
		r.anyType()
	default:
		r.need("$")
	}
	return r.templateValue()
}

func (r *msReader) templateValue() string {
	switch {
	case r.take("0"):
		sign := ""
		if r.take("?") {
			sign = "-"
		}
		return sign + strconv.FormatUint(r.unsigned(), 10)
	case r.take("1"):
		return "&" + r.symbol().text
	case r.take("E"):
		return r.symbol().text
	}
	// A pointer to a member: two or three offsets, or a function and one to three.
	kind := r.needRange('F', 'J', "a template argument")
	var fields []string
	if kind >= 2 && r.peek() == '?' {
		fields = append(fields, r.symbol().text)
	}
	for range [...]int{2, 3, 1, 2, 3}[kind] {
		fields = append(fields, strconv.FormatInt(r.signed(), 10))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// operator reads what follows the "?" that stands for a name which is no identifier.
func (r *msReader) operator() msName {
	switch {
	case r.take("0"):
		return msName{role: constructorName}
	case r.take("1"):
		return msName{role: destructorName}
	case r.take("B"):
		return msName{"operator", conversionName}
	case r.take("__K"):
		return msName{text: `operator ""` + r.word()}
	}
	underscores := 0
	for underscores < 2 && r.take("_") {
		underscores++
	}
	if c := r.peek(); c <= 'Z' && msOperators[underscores][c] != "" {
		r.rest = r.rest[1:]
		return msName{text: msOperators[underscores][c]}
	}
	r.expected("an operator")
	return msName{}
}

// msOperators is indexed by the number of underscores, then by the character after them.
var msOperators = [3]['Z' + 1]string{
	{
		'2': "operator new", '3': "operator delete", '4': "operator=", '5': "operator>>", '6': "operator<<",
		'7': "operator!", '8': "operator==", '9': "operator!=", 'A': "operator[]", 'C': "operator->",
		'D': "operator*", 'E': "operator++", 'F': "operator--", 'G': "operator-", 'H': "operator+",
		'I': "operator&", 'J': "operator->*", 'K': "operator/", 'L': "operator%", 'M': "operator<",
		'N': "operator<=", 'O': "operator>", 'P': "operator>=", 'Q': "operator,", 'R': "operator()",
		'S': "operator~", 'T': "operator^", 'U': "operator|", 'V': "operator&&", 'W': "operator||",
		'X': "operator*=", 'Y': "operator+=", 'Z': "operator-=",
	},
	{
		'0': "operator/=", '1': "operator%=", '2': "operator>>=", '3': "operator<<=", '4': "operator&=",
		'5': "operator|=", '6': "operator^=", 'U': "operator new[]", 'V': "operator delete[]",
		'D': "`vbase dtor'",
		'E': "`vector deleting dtor'",
		'F': "`default ctor closure'",
		'G': "`scalar deleting dtor'",
		'H': "`vector ctor iterator'",
		'I': "`vector dtor iterator'",
		'J': "`vector vbase ctor iterator'",
		'K': "`virtual displacement map'",
		'L': "`eh vector ctor iterator'",
		'M': "`eh vector dtor iterator'",
		'N': "`eh vector vbase ctor iterator'",
		'O': "`copy ctor closure'",
		'T': "`local vftable ctor closure'",
	},
	{
		'L': "operator co_await", 'M': "operator<=>",
		'A': "`managed vector ctor iterator'",
		'B': "`managed vector dtor iterator'",
		'C': "`EH vector copy ctor iterator'",
		'D': "`EH vector vbase copy ctor iterator'",
		'G': "`vector copy ctor iterator'",
		'H': "`vector vbase copy constructor iterator'",
		'I': "`managed vector vbase copy constructor iterator'",
	},
}
