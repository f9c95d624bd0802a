package stackvm

// successors returns the instructions that may follow one, within its function.
func (p *Program) successors(at int) []int {
	switch in := &p.code[at]; in.op {
	case opGoto:
		return []int{in.target}
	case opIfGoto:
		return []int{in.target, at + 1}
	case opReturn, opTailCall, opEnd:
		return nil
	default:
		return []int{at + 1}
	}
}

const unreached = noFunction - 1

// owners gives for each instruction the index of the FUNCTION that reaches it,
// or noFunction for the top level, or unreached. Nothing marks where a function
// ends, so this is what "inside a function" means. If several reach an
// instruction, the top level wins, and then the nearest FUNCTION above it.
func (p *Program) owners() []int {
	owners := make([]int, len(p.code))
	for i := range owners {
		owners[i] = unreached
	}
	claim := func(owner int, work []int) {
		for len(work) > 0 {
			at := work[len(work)-1]
			work = work[:len(work)-1]
			if op := p.code[at].op; owners[at] == unreached && op != opFunction && op != opEnd {
				owners[at] = owner
				work = append(work, p.successors(at)...)
			}
		}
	}
	claim(noFunction, []int{0})
	for at := len(p.code) - 1; at >= 0; at-- {
		if p.code[at].op == opFunction {
			owners[at] = at
			claim(at, []int{at + 1})
		}
	}
	owners[len(owners)-1] = noFunction
	return owners
}
