package cparse_test

import (
	"fmt"
	"log"
	"path/filepath"
	"testing/fstest"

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

func ExampleOptions() {
	target, err := abi.Lookup("x86_64-linux-gnu")
	if err != nil {
		log.Fatal(err)
	}
	files := fstest.MapFS{"include/real.h": {Data: []byte("typedef REAL real;\nreal real_sqrt(real);")}}
	unit, err := cparse.Parse("#include <real.h>\nreal norm(real x, real y);", target, cparse.Options{
		Defines:     []string{"REAL=float"},
		IncludeDirs: []string{"include"},
		ReadFile: func(path string) (string, error) {
			text, err := files.ReadFile(filepath.ToSlash(path))
			return string(text), err
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	own, _ := unit.Select("") // leaves out what is only included
	for _, f := range own {
		fmt.Println(f.Name, "returns a", f.Type.Result.Kind())
	}
	// Output: norm returns a float
}

func ExampleUnit_ParseTypes() {
	target, err := abi.Lookup("x86_64-linux-gnu")
	if err != nil {
		log.Fatal(err)
	}
	unit, err := cparse.Parse("int printf(const char *format, ...);", target, cparse.Options{})
	if err != nil {
		log.Fatal(err)
	}
	varargs, err := unit.ParseTypes("float, char *")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := target.Lower(unit.Functions[0].Type, varargs...)
	if err != nil {
		log.Fatal(err)
	}
	for _, param := range plan.Params {
		fmt.Println(param.Type, "in", param.Location())
	}
	// Output:
	// const char * in rdi
	// double in xmm0
	// char * in rsi
}
