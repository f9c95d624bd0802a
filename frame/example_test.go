package frame_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/frame"
)

func ExampleLayout() {
	target, _ := abi.Lookup("i686-linux-gnu")
	plan, _ := target.Lower(&ctype.Func{Params: []ctype.Param{{Name: "n", Type: ctype.Int}}})
	fr, err := frame.Layout(plan, frame.Needs{
		Locals:       []ctype.Field{{Name: "sum", Type: ctype.Double}},
		Calls:        []*abi.Plan{plan},
		FramePointer: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, slot := range fr.Slots {
		fmt.Printf("%3d %2d %s %q\n", slot.Offset, slot.Size, slot.Role, slot.Name)
	}
	// Output:
	//   4  4 argument "n"
	//   0  4 return-address ""
	//  -4  4 saved-register "ebp"
	// -12  8 local "sum"
	// -24 12 padding ""
	// -28  4 outgoing-argument "n"
}

// On 64-bit PowerPC, which has no [frame.Layout], the ninth argument lies above room for the first eight.
func ExampleIncoming() {
	target, _ := abi.Lookup("powerpc64le-linux-gnu")
	plan, _ := target.Lower(&ctype.Func{Params: slices.Repeat([]ctype.Param{{Type: ctype.Long}}, 9)})
	top := frame.Incoming(plan)[0]
	fmt.Println(top.Role, top.Name, top.Offset)
	// Output: argument arg9 96
}

// A stdcall callee pops its own arguments, so it may take more than its caller did. A cdecl one may not.
func ExampleTailShift() {
	target, _ := abi.Lookup("i686-windows-msvc")
	for _, convention := range []string{"stdcall", "cdecl"} {
		one, _ := target.Lower(&ctype.Func{Convention: convention, Params: []ctype.Param{{Type: ctype.Int}}})
		two, _ := target.Lower(&ctype.Func{Convention: convention, Params: []ctype.Param{{Type: ctype.Int}, {Type: ctype.Int}}})
		shift, err := frame.TailShift(one, two)
		fmt.Println(convention, shift, err != nil)
	}
	// Output:
	// stdcall -4 false
	// cdecl 0 true
}
