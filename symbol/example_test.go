package symbol_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/symbol"
)

func ExampleRead() {
	s, err := symbol.Read("__imp__MessageBoxA@16", nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Name, s.Convention, s.ArgumentBytes, s.Import)
	// Output: MessageBoxA stdcall 16 true
}

func ExampleSymbol_Calls() {
	s, err := symbol.Read("?resize@Window@@QAEXHH@Z", nil)
	if err != nil {
		log.Fatal(err)
	}
	calls, err := s.Calls(s.Target())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Declaration)
	for _, param := range calls[0].Plan.Params {
		fmt.Println(param.Location())
	}
	// Output:
	// public: void __thiscall Window::resize(int, int)
	// ecx
	// stack+4
	// stack+8
}

func ExampleWrite() {
	f := &ctype.Func{Result: ctype.Int, Params: []ctype.Param{{Type: ctype.Double}}, Convention: "stdcall"}
	for _, name := range []string{"i686-windows-msvc", "i686-windows-gnu"} {
		target, err := abi.Lookup(name)
		if err != nil {
			log.Fatal(err)
		}
		for _, language := range []symbol.Language{symbol.AsC, symbol.AsCXX} {
			written, err := symbol.Write("round", f, target, language)
			if err != nil {
				log.Fatal(err)
			}
			fmt.Println(written)
		}
	}
	// Output:
	// _round@8
	// ?round@@YGHN@Z
	// _round@8
	// __Z5roundd@8
}

func ExampleFilter() {
	if err := symbol.Filter(os.Stdout, strings.NewReader("call _ZN6Window6resizeEii\n")); err != nil {
		log.Fatal(err)
	}
	// Output: call Window::resize(int, int)
}
