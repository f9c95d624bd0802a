// Package objfile lists the symbols of ELF, COFF and Mach-O files: objects,
// archives, import libraries and shared libraries.
package objfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// A Format is a family of object files.
type Format string

// The formats.
const (
	ELF   Format = "ELF"
	COFF  Format = "COFF"
	MachO Format = "Mach-O"
)

// An Object is a file, or one member of an archive or of a universal binary.
type Object struct {
	Member string // empty for a whole file
	Format Format
	Bits   int
	// Underscore says that compilers put one before C names in such an object.
	Underscore bool
	// DLL says that the Global symbols are a DLL's exports, which are not spelled as in objects.
	DLL     bool
	Symbols []Symbol
}

// A Symbol is a name in an object.
type Symbol struct {
	Name    string
	Binding Binding
}

// A Binding says whether other objects can link to a symbol.
type Binding uint8

// The bindings.
const (
	Global     Binding = iota
	Local              // static
	Unexported         // inside a shared library that does not export it
	Undefined          // used, not defined
)

var (
	errNotObject = errors.New("not an ELF, COFF or Mach-O file, nor an archive of them")
	errTruncated = errors.New("the file is cut short")
	errLTO       = errors.New("compiled with -flto, so it has no symbol table; compile it without")
)

// Read returns the objects in the file at path or, if that is a linker script, in the files that it names.
func Read(path string) ([]Object, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	objects, err := readObjects(path, data)
	if errors.Is(err, errNotObject) {
		if inputs := scriptInputs(data); len(inputs) > 0 {
			return readScript(path, inputs)
		}
	}
	return objects, err
}

func readObjects(path string, data []byte) (objects []Object, err error) {
	if bytes.HasPrefix(data, []byte(thinMagic)) {
		objects, err = readArchive(data, func(member string) ([]byte, error) {
			if !filepath.IsAbs(member) {
				member = filepath.Join(filepath.Dir(path), member)
			}
			return readFile(member)
		})
	} else {
		objects, err = parse(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return objects, nil
}

// readFile refuses devices and pipes, which may never end.
func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.ReadFile(path)
}

func parse(data []byte) ([]Object, error) {
	if hasMagic(data, "\xca\xfe\xba\xbe") {
		return readUniversal(data)
	}
	return parseSlice(data)
}

// parseSlice reads what a universal binary may hold for one CPU.
func parseSlice(data []byte) ([]Object, error) {
	if hasMagic(data, archiveMagic) {
		return readArchive(data, nil)
	}
	object, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	return []Object{object}, nil
}

func parseObject(data []byte) (object Object, err error) {
	// The debug packages warn that they may panic on a malformed file.
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("the file is malformed: %v", problem)
		}
	}()
	switch {
	case hasMagic(data, "\x7fELF"):
		object, err = readELF(data)
	case hasMagic(data, "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xfe\xed\xfa\xce", "\xfe\xed\xfa\xcf"):
		object, err = readMachO(data)
	case hasMagic(data, "\x00\x00\xff\xff\x00\x00"):
		object, err = readShortImport(data)
	case hasMagic(data, "\x00\x00\xff\xff"):
		object, err = readBigCOFF(data)
	case hasMagic(data, "MZ") || isCOFF(data):
		object, err = readCOFF(data)
	case hasMagic(data, "BC\xc0\xde", "\xde\xc0\x17\x0b"):
		err = errLTO
	default:
		err = errNotObject
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errTruncated
	}
	if slices.ContainsFunc(object.Symbols, marksSlimLTO) {
		err = errLTO
	}
	return object, err
}

func marksSlimLTO(s Symbol) bool { return s.Name == "__gnu_lto_slim" || s.Name == "___gnu_lto_slim" }

func hasMagic(data []byte, magics ...string) bool {
	return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) })
}

// cString returns the string at the start of data and what follows its terminator.
func cString(data []byte) (text string, rest []byte, err error) {
	before, rest, found := bytes.Cut(data, []byte{0})
	if !found {
		return "", nil, errTruncated
	}
	return string(before), rest, nil
}
