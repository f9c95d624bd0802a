package ctype_test

import (
	"fmt"
	"log"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
)

// One type has a different layout on each target.
func ExampleModel_Layout() {
	sample := ctype.StructOf("sample",
		ctype.Field{Name: "tag", Type: ctype.Char},
		ctype.Field{Name: "value", Type: ctype.Double})

	for _, name := range []string{"i686-linux-gnu", "i686-windows-msvc"} {
		target, err := abi.Lookup(name)
		if err != nil {
			log.Fatal(err)
		}
		layout, err := target.Model.Layout(sample)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %d bytes, value at %d\n", name, layout.Size, layout.Members[1].Offset)
	}
	// Output:
	// i686-linux-gnu: 12 bytes, value at 4
	// i686-windows-msvc: 16 bytes, value at 8
}

// A struct that points to itself is declared first and defined afterwards.
func ExampleType_Define() {
	node := ctype.DeclareStruct("node")
	node.Define(ctype.Record{Packed: true, Fields: []ctype.Field{
		{Name: "kind", Type: ctype.UChar},
		{Name: "next", Type: ctype.PointerTo(node)},
	}})

	target, err := abi.Lookup("x86_64-linux-gnu")
	if err != nil {
		log.Fatal(err)
	}
	for leaf := range target.Model.Leaves(node) {
		fmt.Println(leaf.Offset, leaf.Path, leaf.Type)
	}
	// Output:
	// 0 .kind unsigned char
	// 1 .next struct node *
}

func ExampleType_Declare() {
	text := ctype.PointerTo(ctype.Char.Qualified(ctype.Const))
	compare := ctype.FuncOf(ctype.Func{Result: ctype.Int, Params: []ctype.Param{{Type: text}, {Type: text}}})
	fmt.Println(ctype.ArrayOf(ctype.PointerTo(compare), 4).Declare("orders"))
	// Output: int (*orders[4])(const char *, const char *)
}
