//go:build js

// Wasm is the playground's handler for the static site, where it runs in a worker.
package main

import (
	"context"
	"runtime/debug"
	"syscall/js"

	"github.com/callframe-abi/callframe/internal/playground"
)

func main() {
	debug.SetGCPercent(800) // the heap is tiny, and collecting it would take longer than an answer
	js.Global().Set("callframeAnswer", js.FuncOf(func(_ js.Value, args []js.Value) any {
		return string(playground.Handle(context.Background(), []byte(args[0].String())))
	}))
	select {}
}
