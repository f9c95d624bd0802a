package cparse_test

import (
	"fmt"
	"log"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/cparse"
)

func ExampleParse() {
	target, err := abi.Lookup("i686-windows-msvc")
	if err != nil {
		log.Fatal(err)
	}
	unit, err := cparse.Parse("BOOL WINAPI PtInRect(_In_ const RECT *r, _In_ POINT pt);\nfloat length(Ray ray);", target, cparse.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range unit.Functions {
		if f.Err != nil {
			fmt.Printf("%s is skipped at %s\n%s\n", f.Name, f.Err.Pos, f.Err.Excerpt())
			continue
		}
		plan, err := target.Lower(f.Type)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(plan.Symbol(f.Name))
	}
	// Output:
	// _PtInRect@12
	// length is skipped at <input>:2:14
	// float length(Ray ray);
	//              ^
}
