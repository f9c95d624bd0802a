package trace

import (
	"slices"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/internal/program"
)

// A placed variable is one that DWARF puts at one address for a whole call.
type placed struct {
	span
	*program.Variable
	shared bool // another uses the same bytes in another block
	shown  bool
	freed  bool
}

func (r *replayer) stateOf(f *liveFrame) program.State {
	return program.State{PC: r.state.PC, Registers: &r.state, Built: f.builtRegisters, EntrySP: f.sp, CFA: f.cfa(), Load: r.load}
}

func (r *replayer) load(address uint64) (uint64, bool) {
	return r.arch.Uint(r.memory.load(address, r.arch.WordSize)), r.memory.anyWritten(spanOf(address, 1))
}

// placeVariables finds the addresses of a new frame's variables, with the
// registers as its prologue will leave them.
func (r *replayer) placeVariables(f *liveFrame) {
	if f.function == nil || f.library {
		return
	}
	state := r.stateOf(f)
	state.Registers, state.Load = f.builtRegisters, func(uint64) (uint64, bool) { return 0, false }
	for _, v := range f.function.Variables {
		if !v.Fixed() || v.Length != nil {
			continue
		}
		if places := r.program.Locate(f.function, v, state); len(places) == 1 && places[0].Register == "" && places[0].Offset == 0 {
			where := spanOf(places[0].Address, r.model.Size(v.Type))
			if places[0].Size > 0 {
				where.high = where.low + uint64(places[0].Size)
			}
			if places[0].Floating && (where.low >= f.sp || where.low < f.builtRegisters.Word[r.arch.SP]) {
				continue // its register is set later
			}
			if where.size() > 0 && where.low < f.sp+maxArguments+uint64(f.area()) && where.low+maxSpan > f.sp {
				f.variables = append(f.variables, placed{span: where, Variable: v})
			}
		}
	}
	for i := range f.variables {
		for j := range i {
			if f.variables[i].overlaps(f.variables[j].span) {
				f.variables[i].shared, f.variables[j].shared = true, true
			}
		}
	}
}

// showVariables marks the innermost frame's variables that now have room.
func (r *replayer) showVariables(f *liveFrame) {
	if f.function == nil || f.library || len(f.function.Variables) == 0 {
		return
	}
	sp, builtSP := r.sp(), f.builtRegisters.Word[r.arch.SP]
	for i := range f.variables {
		v := &f.variables[i]
		// One below the prologue's SP is in the red zone for as long as SP stays there.
		room := v.low >= sp || v.low < builtSP && sp == builtSP && f.calls == 0 && v.low+uint64(f.convention.RedZone) >= sp
		v.freed = v.freed || v.shown && !room
		wanted := room && !v.freed && (f.ready || v.low < f.sp) && (!v.shared || r.program.InScope(v.Variable, r.state.PC))
		if wanted && !v.shown {
			r.markVariable(f, v.Variable, v.span, 0, v.Type, variable)
		}
		v.shown = wanted
	}
	state := r.stateOf(f)
	for _, v := range f.function.Variables {
		if v.Fixed() && v.Length == nil && slices.ContainsFunc(f.variables, func(p placed) bool { return p.Variable == v }) || !r.program.InScope(v, state.PC) {
			continue
		}
		for _, place := range r.program.Locate(f.function, v, state) {
			r.showMoving(f, v, place, state)
		}
	}
}

// showMoving labels the place that a variable is in for now.
func (r *replayer) showMoving(f *liveFrame, v *program.Variable, place program.Place, state program.State) {
	if place.Register != "" {
		if r.register(place.Register).meaning == "" {
			r.mean(place.Register, v.Name)
		}
		return
	}
	m := f.markAt(place.Address)
	switch {
	case m == nil:
	case v.Length != nil && m.Role == roleAlloca && m.Name == "" && m.Of == "":
		if length := r.program.Locate(f.function, v.Length, state); len(length) == 1 {
			t := ctype.ArrayOf(v.Type.Elem(), int64(min(length[0].Address, maxSpan)))
			if where := spanOf(place.Address, r.model.Size(t)); where.high <= m.high {
				f.put(where, r.valueMarks(where, 0, t, labelled(where, variable, roleAlloca, v.Name, ""))...)
			}
		}
	case v.Fixed() && v.Length == nil && place.Floating && !place.Indirect:
		if where := spanOf(place.Address, r.model.Size(v.Type)); m.kind != variable && m.kind != lasting && where.high <= f.sp {
			r.markVariable(f, v, where, 0, v.Type, variable)
		}
	case m.low == place.Address && m.Name == "" && (m.Role == roleTemporary || m.Role == roleLocal) && m.kind != filler && !place.Indirect:
		size := r.model.Size(v.Type)
		if place.Size > 0 {
			size = int64(place.Size)
		}
		if size <= int64(m.size()) {
			r.markVariable(f, v, spanOf(place.Address, size), int64(place.Offset), v.Type, transient)
		}
	}
}

func (r *replayer) markVariable(f *liveFrame, v *program.Variable, where span, offset int64, t *ctype.Type, kind markKind) {
	m := labelled(where, kind, roleLocal, v.Name, "")
	conv := f.convention
	if v.Inlined != "" {
		m.Detail = "of " + v.Inlined + ", inlined"
	}
	if i := slices.IndexFunc(f.arguments, func(a argument) bool { return v.Parameter > 0 && a.number == v.Parameter }); i >= 0 {
		arg := &f.arguments[i]
		if slices.ContainsFunc(arg.Pieces, func(p abi.Piece) bool { return p.Reg == abi.NoReg && r.pieceSpan(f.sp, p).holds(where.low) }) {
			return // it stays where it was passed, which is marked
		}
		m.argument, m.Detail = arg, "copy of "+arg.brief()
	}
	switch home := spanOf(f.sp+uint64(conv.ArgumentBase), conv.ShadowSpace); {
	case home.holds(where.low):
		m.Detail = join(m.Detail, "in the shadow space")
	case where.low >= home.high && v.Parameter > 0 && m.argument == nil:
		m.Role, m.Detail = roleArgument, (&argument{number: v.Parameter}).brief()
		r.memory.setWritten(where, true)
	}
	m.fixnum = conv.Lisp != nil && t.Kind().IsInteger()
	f.put(where, r.valueMarks(where, offset, t, m)...)
	r.dirtyCaller(f, where)
}
