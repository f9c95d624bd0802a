// Bind lists where a header's functions take and return structs by value.
//
//	go run ./examples/bind TARGET HEADER [INCLUDE_DIR...]
package main

import (
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/cparse"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: bind TARGET HEADER [INCLUDE_DIR...]")
	}
	if err := list(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func list(targetName, header string, includeDirs []string) error {
	target, err := abi.Lookup(targetName)
	if err != nil {
		return err
	}
	text, err := readFile(header)
	if err != nil {
		return err
	}
	unit, err := cparse.Parse(text, target, cparse.Options{Name: header, IncludeDirs: includeDirs, ReadFile: readFile})
	if err != nil {
		return err
	}
	for _, problem := range slices.Concat(unit.Warnings, unit.Errors) {
		log.Print(problem)
	}
	functions, _ := unit.Select("")
	for _, f := range functions {
		if f.Err != nil {
			log.Print(f.Err)
			continue
		}
		plan, err := target.Lower(f.Type)
		if err != nil {
			log.Printf("%s: %v", f.Name, err)
			continue
		}
		for _, param := range plan.Params {
			show(f.Name+" takes "+param.Name, param)
		}
		show(f.Name+" returns", plan.Result)
	}
	return nil
}

func show(what string, v abi.Value) {
	if v.Type.Kind().IsRecord() {
		fmt.Printf("%-26s %-6s %2d bytes  %s\n", what, v.Type, v.Size, v.Location())
	}
}

func readFile(path string) (string, error) {
	text, err := os.ReadFile(path)
	return string(text), err
}
