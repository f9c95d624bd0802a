package verify

import (
	"math/bits"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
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

var faults = []fault{
	{abi.GCC, "va_arg under sysv_abi on Windows follows a pointer wherever Win64 would pass one", func(p *abi.Plan, v *abi.Value) bool {
		sysvOnWindows := p.Convention.Target.OS == abi.Windows && p.Convention.Varargs == abi.SaveAreaVarargs
		return sysvOnWindows && v.Variadic && (v.Size > 8 || bits.OnesCount64(uint64(v.Size)) != 1 || v.Type.Kind() == ctype.KindVector)
	}},
	{abi.Clang, "va_arg under Win64 does not follow the pointer to a small struct with a flexible array, or to a small vector", func(p *abi.Plan, v *abi.Value) bool {
		return v.Variadic && v.Pass == abi.Indirect && v.Size <= 8 && p.Convention.ShadowSpace > 0
	}},
	{abi.GCC, "va_arg under ms_abi does not follow the pointer to an argument passed by reference", func(p *abi.Plan, v *abi.Value) bool {
		return v.Variadic && v.Pass == abi.Indirect && p.Convention.Target.Arch == abi.AMD64 && p.Convention.Target.OS != abi.Windows
	}},
}

// knownFault names the bug that explains a mismatch, if there is one. The
// compiler must have been seen to contradict itself, and the plan must match its caller.
func (j *judge) knownFault(s siggen.Signature, seen *observation) string {
	plan, err := j.lower(j.variants[0], s)
	if err != nil || compareLayout(s, j.variants[0].Model, seen) != nil {
		return ""
	}
	c := comparison{j.cpu, plan, seen}
	contradicts := seen.Crash != ""
	for i, sighting := range seen.Values {
		_, v := c.value(i)
		mask := significant(c.model(), v.Type)
		contradicts = contradicts || !sighting.isConsistent(mask)
		if i < len(plan.Params) && hasBytes(mask) && !sighting.Written.covers(j.cpu.trailOf(v), mask) {
			return ""
		}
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
