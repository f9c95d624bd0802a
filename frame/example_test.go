package frame_test

import (
	"fmt"
	"log"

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
