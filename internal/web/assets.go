// Package web holds the page: the playground, served or as a static site, and the trace player.
package web

import (
	"embed"
	"io/fs"
)

//go:embed assets
var embedded embed.FS

// Assets returns the page's files.
func Assets() fs.FS {
	assets, _ := fs.Sub(embedded, "assets") // the name is a valid one
	return assets
}

func asset(name string) string {
	text, err := fs.ReadFile(Assets(), name)
	if err != nil {
		panic(err) // only names that are embedded are asked for
	}
	return string(text)
}
