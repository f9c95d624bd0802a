// Package stackvm is the stack machine: its parser, an interpreter that keeps
// the call protocol in real memory, and a compiler to every convention.
// docs/run.md defines the machine. The package starts no process.
package stackvm

import (
	"fmt"
	"strings"
)

type opcode uint8

const (
	opEnd opcode = iota // one past the last instruction
	opInitStack
	opPushValue
	opPushArg
	opPopArg
	opPushLocal
	opPopLocal
	opPushArgc
	opPushStatic
	opPopStatic
	opPushMemory
	opPopMemory
	opDup
	opDrop
	opPrint
	opAdd
	opSub
	opMul
	opDiv
	opMod
	opAnd
	opOr
	opEq
	opGt
	opLt
	opNeg
	opNot
	opGoto
	opIfGoto
	opFunction
	opCall
	opTailCall
	opReturn
)

// opcodes gives each instruction's syntax and its effect on the stack. A call
// also pops its arguments.
var opcodes = [...]struct {
	mnemonic, operands string
	pops, pushes       int
}{
	opInitStack:  {"INIT_STACK", "", 0, 0},
	opPushValue:  {"PUSH_VALUE", "value", 0, 1},
	opPushArg:    {"PUSH_ARG", "index", 0, 1},
	opPopArg:     {"POP_ARG", "index", 1, 0},
	opPushLocal:  {"PUSH_LOCAL", "index", 0, 1},
	opPopLocal:   {"POP_LOCAL", "index", 1, 0},
	opPushArgc:   {"PUSH_ARGC", "", 0, 1},
	opPushStatic: {"PUSH_STATIC", "address", 0, 1},
	opPopStatic:  {"POP_STATIC", "address", 1, 0},
	opPushMemory: {"PUSH_MEMORY", "", 1, 1},
	opPopMemory:  {"POP_MEMORY", "", 2, 0},
	opDup:        {"DUP", "", 1, 2},
	opDrop:       {"DROP", "", 1, 0},
	opPrint:      {"PRINT", "", 1, 0},
	opAdd:        {"ADD", "", 2, 1},
	opSub:        {"SUB", "", 2, 1},
	opMul:        {"MUL", "", 2, 1},
	opDiv:        {"DIV", "", 2, 1},
	opMod:        {"MOD", "", 2, 1},
	opAnd:        {"AND", "", 2, 1},
	opOr:         {"OR", "", 2, 1},
	opEq:         {"EQ", "", 2, 1},
	opGt:         {"GT", "", 2, 1},
	opLt:         {"LT", "", 2, 1},
	opNeg:        {"NEG", "", 1, 1},
	opNot:        {"NOT", "", 1, 1},
	opGoto:       {"GOTO", "label", 0, 0},
	opIfGoto:     {"IF_GOTO", "label", 1, 0},
	opFunction:   {"FUNCTION", "name locals", 0, 0},
	opCall:       {"CALL", "name arguments", 0, 1},
	opTailCall:   {"TAIL_CALL", "name arguments", 0, 0},
	opReturn:     {"RETURN", "", 1, 0},
}

type instruction struct {
	op     opcode
	number int64  // the value, index, address or count
	name   string // the label or function
	target int    // the index of what name refers to, or external
	line   int
}

const external = -1

func (in *instruction) isCall() bool { return in.op == opCall || in.op == opTailCall }

func (in *instruction) pops() int {
	if in.isCall() {
		return int(in.number)
	}
	return opcodes[in.op].pops
}

func (in *instruction) String() string {
	info := opcodes[in.op]
	text := info.mnemonic
	if in.name != "" {
		text += " " + in.name
	}
	if info.operands != "" && info.operands != "label" {
		text += fmt.Sprint(" ", in.number)
	}
	return text
}

// A Program is a parsed file whose names all resolve.
type Program struct {
	path, text string
	word       int           // in bits
	code       []instruction // ends with opEnd
	externs    map[string]extern
}

type extern struct {
	convention string // empty for the target's C convention
	line       int
}

// An Error is a mistake in a program's text, or something that cannot be compiled.
type Error struct {
	Path    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message) }

func (p *Program) errorAt(line int, format string, args ...any) *Error {
	return &Error{p.path, line, fmt.Sprintf(format, args...)}
}

// A Fault is an error in a running program.
type Fault struct {
	Path      string  `json:"file"`
	Line      int     `json:"line,omitempty"` // 0 if a compiled program could not say
	Message   string  `json:"message"`
	Backtrace []Frame `json:"backtrace,omitempty"`      // innermost first
	Omitted   int     `json:"omitted_frames,omitempty"` // how many frames are left out of its middle
	atLimit   bool    // the program did nothing wrong but take too many steps
}

// A Frame is one line of a backtrace.
type Frame struct {
	Function string `json:"function"`
	Call     string `json:"call"` // the function with its arguments as they are now: "fib(3)"
	Line     int    `json:"line"`
}

// topLevel names the code outside any function. No function can have this name.
const topLevel = "top level"

func (f *Fault) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s%s: %s", f.Path, pick(f.Line > 0, fmt.Sprint(":", f.Line), ""), f.Message)
	for i, frame := range f.Backtrace {
		if f.Omitted > 0 && i == len(f.Backtrace)/2 {
			fmt.Fprintf(&text, "\n  ... %d more", f.Omitted)
		}
		fmt.Fprintf(&text, "\n  in %s, line %d", frame.Call, frame.Line)
	}
	return text.String()
}
