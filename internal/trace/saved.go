package trace

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/callframe-abi/callframe/internal/record"
)

// readText reads up to limit bytes of a file as UTF-8. PowerShell saves redirected output as UTF-16.
func readText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(transform.NewReader(io.LimitReader(file, limit), unicode.BOMOverride(transform.Nop)))
}

// IsSaved reports whether a file seems to be a saved trace: by its name or,
// if that is not a source file's, by its first character.
func IsSaved(path string) bool {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
		return true
	case ".c", ".s", ".asm":
		return false
	}
	start, _ := readText(path, 64) // building it will say what is wrong
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("{"))
}

// Open reads a saved trace.
func Open(path string) (*record.Trace, error) {
	const largest = 4 << 30
	data, err := readText(path, largest)
	if err != nil {
		return nil, err
	}
	t, err := record.Read(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}
