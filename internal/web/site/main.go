// Site builds the playground as a folder that any file host can serve.
//
//	go run ./internal/web/site DIR
package main

import (
	"context"
	"log"
	"os"

	"github.com/callframe-abi/callframe/internal/web"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./internal/web/site DIR")
	}
	if err := web.BuildSite(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
