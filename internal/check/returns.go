package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/internal/isa"
	"github.com/callframe-abi/callframe/internal/machine"
	"github.com/callframe-abi/callframe/internal/record"
	"github.com/callframe-abi/callframe/internal/report"
	"github.com/callframe-abi/callframe/internal/shadow"
)

// sameAddress compares code addresses, without the top bits in which AArch64 may sign one.
func (c *Checker) sameAddress(a, b uint64) bool {
	if c.arch.CPU == abi.AArch64 {
		return a<<16 == b<<16
	}
	return a == b
}

// leaving judges an instruction that is sure to run, if it is a return or acts as one.
func (s step) leaving(v *visit) {
	in, a := s.Inst, s.activation
	if in.Via == nil || in.Kind == isa.Call {
		return
	}
	target, sp := s.wordBefore(in.Via.Reg), s.Before.Word[s.arch.SP]
	if in.Via.Mem != nil {
		target, _ = machine.ReadWord(s.run.Machine, s.Address(*in.Via)) // with no stack, it goes nowhere
	}
	via := s.cells(*in.Via)
	spAfter := sp
	if in.Kind == isa.Return {
		spAfter += s.pushedBytes() + uint64(in.Pops)
	}
	// A recursive function's helper may have the same return address as itself.
	toHelperCaller := v.isHelper() && s.returnsWithin(target, a)
	switch {
	case toHelperCaller:
	case s.sameAddress(target, a.frame.Return) && a.frame.Return != 0:
		s.checkReturn(spAfter, firstDoubt(via))
	case a.switched && s.isCode(target) && (in.Kind == isa.Return || s.program.FunctionAt(target) != s.program.FunctionAt(in.Addr)):
		s.end(a)
	case in.Kind == isa.Jump && (in.Via.Mem != nil || in.Via.Reg != s.arch.LinkName()):
	case !s.jumpsByReturning(target, via[0]):
		s.returnsAstray(v, sp, firstDoubt(via))
	}
}

// returnsWithin reports whether an address is where one of an activation's helpers is to return.
func (s step) returnsWithin(target uint64, a *activation) bool {
	for _, frames := range [][]*shadow.Frame{s.Popped, s.Thread.Frames} {
		for _, frame := range slices.Backward(frames) {
			v := s.visits[frame]
			if v == nil || v.activation != a || !v.isHelper() {
				break
			}
			if s.sameAddress(target, frame.Return) {
				return true
			}
		}
	}
	return false
}

func (c *Checker) isCode(address uint64) bool {
	_, plausible := c.callBefore(address)
	return plausible || c.program.FunctionAt(address) != nil
}

// jumpsByReturning recognises a return instruction that is meant as a jump: to
// a place in the same function, or to one that was set up just before.
func (s step) jumpsByReturning(target uint64, via cell) bool {
	pushed := s.pushedBytes() > 0
	if via.undefined != 0 || via.lineage&(fromPreserved|fromReturn) != 0 && via.changes == 0 || pushed && s.Thread.SP() >= s.frame.SP ||
		via.lineage&fromCall != 0 && via.changes == 0 {
		return false
	}
	f := s.program.FunctionAt(target)
	return f != nil && (f == s.program.FunctionAt(s.Inst.Addr) || pushed && f.Start == target && via.writer == s.previous)
}

// returnsAstray finds why a return is going to the wrong place.
func (s step) returnsAstray(v *visit, sp uint64, d *doubt) {
	a, want := s.activation, s.frame.SP
	if v.isHelper() {
		want = v.call.frame.SP
	}
	switch {
	case a.frame.Return == 0 && !v.isHelper():
		s.report(a, violation{
			rule: record.ReturnAddress, at: s.Inst, message: "returns, but the program's entry point has no return address",
			fix: "End the program with exit, or with the exit system call.",
		})
	case sp != want:
		s.reportUnbalanced(a, int64(sp-want), s.Inst, "returns")
	case d != nil:
		s.useReturnAddress(a, d, s.Inst)
	default:
		s.reportLostReturn(a, s.Inst)
	}
	s.doomed = true
	s.excuseCallers(s.Thread, a, everything)
	s.end(a)
}

// checkReturn judges a return to the right place.
func (s step) checkReturn(spAfter uint64, addressDoubt *doubt) {
	a := s.activation
	defer s.end(a)
	if s.Inst.Kind == isa.Return && s.pushedBytes() > 0 && s.Thread.SP() != a.frame.SP && a.plan == nil && s.Inst.Pops > 0 {
		return // it has moved its return address, and nothing says how much it should pop
	}
	if !s.checkPops(s.Thread, a, spAfter, s.Inst) {
		return
	}
	s.useReturnAddress(a, addressDoubt, s.Inst)
	now := s.now(s.Thread, a.entry.floats != nil)
	s.checkPreserved(s.Thread, a, now, s.Inst)
	s.checkState(s.Thread, a, now, s.Inst, "returns", s.x87Results(a))
	s.useExports(a)
	switch {
	case a.plan == nil || s.disputed(a.plan):
	case a.plan.Result.Pass == abi.Direct:
		s.useValue(a, &a.plan.Result, 0, s.Inst)
	case a.plan.ResultAddress != abi.NoReg:
		s.use(firstDoubt(a.register(a.plan.ResultAddress.String()).cells[:s.arch.WordSize]), s.Inst)
	}
}

// mayPop reports whether any convention of the target has the callee remove arguments.
func (c *Checker) mayPop() bool {
	return slices.ContainsFunc(c.program.Target.Conventions(), func(v *abi.Convention) bool {
		return v.CalleeCleans && v.Frame != abi.LispFrame
	})
}

// checkPops compares SP after a return with where the convention puts it, and reports whether they agree.
func (c *Checker) checkPops(t *shadow.Thread, a *activation, sp uint64, at *isa.Inst) bool {
	popped := int64(sp - a.frame.SP - c.pushedBytes())
	var want int64
	switch {
	case a.plan != nil && (a.caller == nil || !c.disputed(a.plan)): // a compiled caller settles any dispute
		want = a.plan.CalleePops
	case popped >= 0 && (c.mayPop() || a.roles.CalleeCleans):
		return true
	}
	switch {
	case popped == want:
		return true
	case c.pushedBytes() == 0 || popped < 0:
		c.reportUnbalanced(a, popped-want, at, "returns")
	default:
		c.report(a, violation{
			rule: record.StackBalance, at: at,
			message: fmt.Sprintf("pops %s of arguments, but under %s it must pop %d", report.Count(popped, "byte"), a.roles.Name, want),
			fix:     popAdvice(a, want, at),
		})
	}
	c.excuseCallers(t, a, everything)
	return false
}

func popAdvice(a *activation, want int64, at *isa.Inst) string {
	switch {
	case at != nil && at.Kind == isa.Jump && at.Via == nil:
		return "The function that it jumps to pops a different amount. Call that one and return yourself."
	case want == 0:
		return "The caller removes the arguments. End with a plain ret, or declare the convention that you meant."
	case !a.roles.CalleeCleans:
		return fmt.Sprintf("The callee removes the hidden pointer to its result. End with ret %d.", want)
	}
	return fmt.Sprintf("The caller leaves the arguments for it to remove. End with ret %d.", want)
}

func (c *Checker) reportUnbalanced(a *activation, off int64, at *isa.Inst, verb string) {
	sp := c.program.Target.Arch.SP()
	v := violation{
		rule: record.StackBalance, at: at,
		message: fmt.Sprintf("%s with %s %s below where it was on entry", verb, sp, report.Count(-off, "byte")),
		fix:     fmt.Sprintf("On this path, undo all that lowered %s, starting from the instruction%s.", sp, c.where(a.movedSP)),
	}
	switch {
	case off > 0:
		v.message = fmt.Sprintf("%s with %s %s above where it was on entry", verb, sp, report.Count(off, "byte"))
		v.fix = "This path gives back more stack than it took. Match each pop and addition with a push or subtraction."
	case a.movedSP == nil:
		v.fix = fmt.Sprintf("On every path, undo all that lowered %s.", sp)
	}
	c.report(a, v)
}

// useReturnAddress reports a return address that is undefined. One that comes from a
// scratch register while a good copy lies in the frame was meant to be loaded from there.
func (c *Checker) useReturnAddress(a *activation, d *doubt, at *isa.Inst) {
	if d != nil && d.rule == record.CallerSaved && a.returnSlot != 0 && a.lostReturn != nil {
		c.reportLostReturn(a, at)
		return
	}
	c.use(d, at)
}

func (c *Checker) reportLostReturn(a *activation, at *isa.Inst) {
	v := violation{
		rule: record.ReturnAddress, at: cmp.Or(a.lostReturn, at), message: "overwrites its return address",
		fix: "The write reaches past the space that the function reserved. Check its offset and its length.",
	}
	link := c.arch.LinkName()
	inRegister := func(f isa.Flow) bool { return link != "" && f.Dst.Reg == link }
	switch lost := a.lostReturn; {
	case lost == nil:
		v.fix = "Something wrote to it unseen. Look for a write past the end of a buffer."
	case lost.Kind == isa.Call && c.returnOverwritten(a):
		v.message = "has its return address overwritten during a call"
		v.fix = "The callee wrote past the space that the function reserved. Check the buffers that it was given, and their lengths."
	case slices.ContainsFunc(lost.Flows, inRegister) && a.returnSlot != 0:
		v.message = fmt.Sprintf("overwrites its return address in %s and does not load it back", link)
		v.fix = fmt.Sprintf("Before returning, load %s from the slot where it was saved.", link)
	case slices.ContainsFunc(lost.Flows, inRegister):
		v.message = fmt.Sprintf("overwrites its return address in %s without saving it", link)
		v.fix = fmt.Sprintf("Store %s in the frame first, and load it back before returning.", link)
	}
	c.report(a, v)
}

// returnOverwritten reports whether the slot that was given the return address now holds something else.
func (c *Checker) returnOverwritten(a *activation) bool {
	if a.returnSlot == 0 {
		return false
	}
	held, err := machine.ReadWord(c.run.Machine, a.returnSlot)
	return err == nil && !c.sameAddress(held, a.frame.Return)
}

// intact reports whether a preserved register has its entry value, and not by luck.
func (c *Checker) intact(a *activation, p preserved, now *snapshot) bool {
	name := p.String()
	return !c.differs(&a.entry, now, name, p.size) && a.destroyed>>a.roles.index[name]&1 == 0 && (!a.stepped || a.restored(p))
}

func (c *Checker) checkPreserved(t *shadow.Thread, a *activation, now *snapshot, at *isa.Inst) {
	for _, p := range a.roles.preserved {
		name := p.String()
		var d *doubt
		if r := a.registers[name]; r != nil && a.stepped {
			d = firstDoubt(r.cells[:p.size])
		}
		// A value of its own that a call then lost is no excuse for not restoring the caller's.
		if d != nil && (d.reader == nil || d.computed || d.rule == record.UpperBits) {
			d = nil
		}
		switch {
		case d != nil:
			c.use(d, at)
		case c.intact(a, p, now):
			continue
		case a.excused[name], !a.stepped && c.broken[name]:
			continue
		default:
			c.reportClobber(a, p, at)
		}
		if c.differs(&a.entry, now, name, p.size) {
			c.broken[name] = true
			// The callers may keep their frame pointers there.
			c.excuseCallers(t, a, name, record.StackBalance, record.ReturnAddress, record.StackAlignment)
			if p.Reg == c.program.Target.Arch.FP() {
				c.excuseCallers(t, a, everything)
			}
		}
	}
}

func (c *Checker) reportClobber(a *activation, p preserved, at *isa.Inst) {
	name, caller := p.String(), "Its caller"
	if f := c.program.FunctionAt(a.frame.Return - 1); f != nil {
		caller = f.Name
	}
	save := "Save it on entry and restore it before returning"
	if c.pushedBytes() > 0 && p.Class() == abi.General {
		save = "Push it on entry and pop it before ret"
	}
	what := name
	if p.Class() == abi.Vector {
		what = p.Sized(int64(p.size))
	}
	v := violation{
		rule: record.CalleeSaved, register: name, at: at,
		message: fmt.Sprintf("changes %s and does not restore it", what),
		fix:     fmt.Sprintf("%s expects %s to survive the call. %s%s.", caller, what, save, suggest(", or use ", c.spare(a), p.Reg, "")),
	}
	r := a.registers[name]
	if r == nil || r.clobber == nil {
		v.at = cmp.Or(c.firstWriter(a.Function, name), at)
		c.report(a, v)
		return
	}
	v.at = r.clobber
	switch low := r.cells[0].copyOf; {
	case !a.stepped:
	case low != nil && low != r && a.roles.keeps(low.name) > 0:
		v.at, v.message = cmp.Or(r.lastWrite, v.at), fmt.Sprintf("returns with its caller's %s in %s", low.name, name)
		v.fix = "Restore each register from the slot where it was saved. Pops go in the reverse order of the pushes."
	case low == r && r.lastWrite != nil && !r.unchanged(p.size):
		v.message = fmt.Sprintf("returns with part of %s changed", what)
		v.fix = fmt.Sprintf("%s expects all %d bytes to survive the call. Save and restore them all.", caller, p.size)
	case r.clobber.Kind == isa.Call && r.lastWrite == nil:
		v.message = fmt.Sprintf("does not save %s around a call that is free to change it", what)
		v.fix = fmt.Sprintf("%s preserves %s and the callee's convention does not. %s.", a.roles.Name, what, save)
	}
	c.report(a, v)
}

// spare returns the scratch registers that the function has left unused.
func (c *Checker) spare(a *activation) []abi.Reg {
	return slices.DeleteFunc(slices.Clone(a.roles.Scratch), func(r abi.Reg) bool {
		used := a.registers[r.String()]
		return used != nil && used.holds || r == c.program.Target.Arch.LR() || slices.Contains(a.roles.IntResults, r)
	})
}

// checkState judges x86's direction flag and x87 stack at a call or a return, which may leave some results there.
// A negative number of results stands for any that the convention allows.
func (c *Checker) checkState(t *shadow.Thread, a *activation, now *snapshot, at *isa.Inst, verb string, results int) {
	if !c.arch.IsX86() {
		return
	}
	const directionFlag = 1 << 10
	if now.words.Word[c.arch.Flags]&^a.entry.words.Word[c.arch.Flags]&directionFlag != 0 {
		c.report(a, violation{
			rule: record.DirectionFlag, at: cmp.Or(a.setDirection, at), message: verb + " with the direction flag set",
			fix: "Other code assumes that string instructions run forwards. Put cld after the backward one.",
		})
		c.excuseCallers(t, a, record.DirectionFlag)
	}
	depth := now.floats.X87Depth
	if a.entry.floats.X87Depth > 0 || depth == results || results < 0 && depth <= a.roles.x87Capacity() {
		return
	}
	v := violation{
		rule: record.X87Stack, at: at,
		message: fmt.Sprintf("%s with %s on the x87 stack", verb, report.Count(depth, "value")),
		fix:     "The stack has eight places, and overflow gives NaN. Pop what is left over with fstp, or use the popping form, such as faddp.",
	}
	switch {
	case a.usedMMX != nil && depth > results:
		v.message, v.fix = verb+" in MMX state", "MMX fills the x87 stack, so later floating-point code gives NaN. Put emms after the last MMX instruction."
	case depth < results:
		v.fix = "The caller will pop the result from st0. Leave it there."
		fallthrough
	case results > 0:
		v.message += fmt.Sprintf(", where its result takes %d", results)
	}
	c.report(a, v)
	c.excuseCallers(t, a, record.X87Stack)
}

func (r *roles) x87Capacity() int {
	n := 0
	for _, reg := range r.FloatResults {
		if reg.Class() == abi.X87 {
			n++
		}
	}
	return n
}

// x87Results is how many x87 registers the function's result takes, or -1 if that is not known.
func (c *Checker) x87Results(a *activation) int {
	if a.plan == nil || c.disputed(a.plan) {
		return -1
	}
	n := 0
	for _, piece := range a.plan.Result.Pieces {
		if piece.Reg != abi.NoReg && piece.Reg.Class() == abi.X87 {
			n++
		}
	}
	return n
}

// returnAddressFor is where the callee of a tail call will return to.
func (c *Checker) returnAddressFor(k *call) (uint64, *doubt) {
	if link := c.arch.LinkName(); link != "" {
		return k.before.words.Word[c.arch.Link], k.from.register(link).cells[0].doubt
	}
	address, _ := machine.ReadWord(c.run.Machine, k.frame.SP) // with no stack there is none
	return address, k.from.memory.get(k.frame.SP).doubt
}

// readyToLeave reports whether a function that jumps to another has taken down its frame.
func (c *Checker) readyToLeave(k *call) bool {
	a := k.from
	address, _ := c.returnAddressFor(k)
	return c.sameAddress(address, a.frame.Return) && (k.frame.SP == a.frame.SP || c.pushedBytes() > 0) &&
		!slices.ContainsFunc(a.roles.preserved, func(p preserved) bool { return !c.intact(a, p, k.before) })
}

// checkTailCall judges a jump out of a function as its return. What the callee pops is judged when it has.
func (c *Checker) checkTailCall(t *shadow.Thread, k *call) {
	a := k.from
	if a.frame.Return == 0 {
		return
	}
	address, d := c.returnAddressFor(k)
	astray := !c.sameAddress(address, a.frame.Return)
	// Where the return address is on the stack, it may have been moved to make room for arguments.
	unbalanced := k.frame.SP != a.frame.SP && (astray || c.pushedBytes() == 0)
	switch {
	case unbalanced:
		c.reportUnbalanced(a, int64(k.frame.SP-a.frame.SP), k.site, "jumps to "+k.name)
	case d != nil:
		c.useReturnAddress(a, d, k.site)
	case astray:
		c.reportLostReturn(a, k.site)
	}
	if astray || unbalanced {
		c.doomed = c.doomed || astray
		c.excuseCallers(t, a, everything)
		a.excuse(everything)
		return
	}
	for _, p := range a.roles.preserved {
		if k.roles.keeps(p.String()) < p.size && !k.near {
			c.loseRegister(a.register(p.String()), 0, &doubt{rule: record.CallerSaved, owner: a, site: k.site, callee: k.name})
		}
	}
	c.checkPreserved(t, a, k.before, k.site)
	if room := a.roles.ShadowSpace; room < k.roles.ShadowSpace && (a.plan == nil || a.plan.StackBytes < k.roles.ShadowSpace) {
		c.report(a, violation{
			rule: record.ShadowSpace, at: k.site,
			message: fmt.Sprintf("jumps to %s, which needs %d bytes of shadow space that its own caller did not leave", k.name, k.roles.ShadowSpace),
			fix:     "Reserve the space and call it.",
		})
		c.excuseCallers(t, a, everything)
	}
}
