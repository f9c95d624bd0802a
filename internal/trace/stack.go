package trace

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/callframe-abi/callframe/internal/record"
	"github.com/callframe-abi/callframe/internal/stackvm"
)

// Interpret traces a stack-machine program in its interpreter.
func Interpret(ctx context.Context, p *stackvm.Program, o Options) (*record.Trace, error) {
	options := stackvm.TraceOptions{Limits: stackvm.Limits{MaxSteps: int64(o.MaxSteps)}}
	if o.MaxSteps == 0 {
		options.MaxSteps = math.MaxInt64
	}
	if o.Call <= 1 {
		options.At = o.At
	}
	if o.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.Timeout)
		defer cancel()
	}
	t, err := p.Trace(ctx, options)
	if err == nil && t.End.Reason == record.Interrupted && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.End = record.End{Reason: record.TimeLimit, Message: fmt.Sprintf("The run was stopped after %v; --timeout allows more.", o.Timeout)}
	}
	return t, err
}
