package verify

import (
	"slices"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/internal/siggen"
)

// A fault is a bug that makes a compiler's caller and callee disagree with each
// other, so that no model could match both. docs/compilers.md shows each.
type fault struct {
	compiler abi.Compiler
	text     string
	// strikes reports whether the bug can touch this argument or result.
	strikes func(p *abi.Plan, v *abi.Value) bool
}

var faults = slices.Concat(x86Faults, riscFaults)

// knownFault names the bug that explains a mismatch, if there is one. The
// compiler must have been seen to contradict itself, and the plan must match its caller.
func (j *judge) knownFault(s siggen.Signature, seen *observation) string {
	plan, err := j.lower(j.variants[0], s)
	if err != nil || compareLayout(s, j.variants[0].Model, seen) != nil {
		return ""
	}
	c := comparison{j.cpu, plan, seen}
	for i := range seen.Values {
		if _, v := c.value(i); j.family == abi.Clang && isAVXUnion(plan, v) {
			return "Clang contradicts itself: " + avxUnionFault
		}
	}
	contradicts := seen.Crash != ""
	for i, sighting := range seen.Values {
		_, v := c.value(i)
		mask := significant(c.model(), v.Type)
		contradicts = contradicts || !sighting.isConsistent(mask)
		if i == len(plan.Params) || !hasBytes(mask) {
			continue
		}
		planned := j.cpu.trailOf(v)
		// Bytes that are lost arrive nowhere. A value that arrives whole, but elsewhere, is the model's mistake.
		lost := garbledByMMX(plan, v) || losesHalves(plan, v) && !sighting.isConsistent(mask)
		if !sighting.Written.covers(planned, mask) && !lost {
			return ""
		}
		// A callee that reads the wrong place may happen on one of the caller's spare copies.
		contradicts = contradicts || !sighting.Read.covers(planned, mask)
	}
	for _, f := range faults {
		for i := range seen.Values {
			if _, v := c.value(i); contradicts && f.compiler == j.family && f.strikes(plan, v) {
				return compilerName(f.compiler) + " contradicts itself: " + f.text
			}
		}
	}
	return ""
}
