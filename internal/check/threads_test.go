package check

import (
	"fmt"
	"testing"

	"github.com/callframe-abi/callframe/internal/program"
	"github.com/callframe-abi/callframe/internal/record"
)

func TestEachThreadIsChecked(t *testing.T) {
	rounds := 10
	if *thorough {
		rounds = 100
	}
	for target, spoiled := range map[string]string{"x86_64-linux-gnu": "r15", "aarch64-linux-gnu": "x28", "powerpc-linux-gnu": "r14"} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			p := build(t, program.Options{
				Files: []string{"testdata/threads.c", "testdata/threads.S"}, Target: target, CFlags: []string{fmt.Sprint("-DROUNDS=", rounds)},
			})
			result := run(t, p, patient())
			wantClean(t, result)
			const threads = 4
			want := map[string]int{"add": threads * (rounds + rounds/10), "await": 1, "through": threads * rounds / 10, "spoil": 1}
			for _, f := range result.Functions {
				if calls := f.Stepped + f.Watched; calls != want[f.Name] {
					t.Errorf("saw %d calls of %s, want %d", calls, f.Name, want[f.Name])
				}
			}
			result = run(t, p, patient("faulty"))
			if rulesFound(result) != record.CalleeSaved || result.Findings[0].Register != spoiled {
				t.Errorf("%+v", result)
			}
		})
	}
}
