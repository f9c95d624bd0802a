package verify

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/callframe-abi/callframe/abi"
)

// A recording is one line of a recorded set.
type recording struct {
	Target string `json:"target"`
	// Compiler is the model's variant that the compiler should match.
	Compiler abi.Compiler `json:"compiler"`
	Version  string       `json:"version,omitempty"`
	Source   string       `json:"source"`
	Varargs  string       `json:"varargs,omitempty"`
	observation
}

func (s *session) record(w io.Writer, p *probe) error {
	signature := p.Standalone(s.model(), "")
	r := recording{s.reference.Name, s.variants[0].Compiler, s.compiler.version, signature.Source("f"), signature.VarargsText(), p.seen}
	r.Values = slices.Clone(r.Values)
	for i := range r.Values {
		// Copies in the writer's own frame say nothing about the call.
		if v := &r.Values[i]; v.isConsistent(p.slots[i].mask) && !p.Func.Variadic {
			v.Written = v.Read
		}
	}
	return json.NewEncoder(w).Encode(r)
}
