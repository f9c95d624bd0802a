// Package report turns plans, frames and records into text, Markdown, JSON and
// SVG. It reads no file and starts no process, so a web page can use it too.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// Schema is the version that every JSON document carries.
const Schema = 1

// WriteJSON writes document, which must encode as an object and have no
// "schema" of its own, indented and with "schema" as its first key.
func WriteJSON(w io.Writer, document any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // C and C++ are full of <, > and &
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	members, isObject := bytes.CutPrefix(encoded.Bytes(), []byte("{"))
	if !isObject {
		return fmt.Errorf("a %T is not a JSON object", document)
	}
	separator := ","
	if members[0] == '}' {
		separator = "\n"
	}
	if _, err := fmt.Fprintf(w, "{\n  \"schema\": %d%s", Schema, separator); err != nil {
		return err
	}
	_, err := w.Write(members)
	return err
}
