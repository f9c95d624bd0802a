package web

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/callframe-abi/callframe/internal/record"
)

// WriteTrace writes one HTML file that plays the trace and needs nothing else.
func WriteTrace(w io.Writer, t *record.Trace) error {
	imports, err := importMap()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src data: 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>%s · callframe trace</title>
<style>%s%s</style>
<body class="saved">
<noscript>The player needs JavaScript.</noscript>
<script type="importmap">%s</script>
<script type="module">import "callframe/saved.js";</script>
<script type="application/json" id="trace">`, html.EscapeString(t.Program), asset("base.css"), asset("player.css"), imports)
	if err != nil {
		return err
	}
	if err := t.Write(w); err != nil {
		return err
	}
	_, err = io.WriteString(w, "</script>\n</html>\n")
	return err
}

// importMap holds the player's modules as data: URLs. A relative import means
// nothing in one of those, so each is given a bare name.
func importMap() ([]byte, error) {
	names, err := fs.Glob(Assets(), "player/*.js")
	if err != nil {
		return nil, err
	}
	imports := map[string]string{}
	for _, name := range names {
		source := strings.ReplaceAll(asset(name), ` from "./`, ` from "callframe/`)
		imports["callframe/"+path.Base(name)] = "data:text/javascript;base64," + base64.StdEncoding.EncodeToString([]byte(source))
	}
	return json.Marshal(map[string]map[string]string{"imports": imports})
}
