package objfile

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"strings"
)

// Bits of n_type, from <mach-o/nlist.h>.
const (
	machoDebug    = 0xe0
	machoKind     = 0x0e // 0 is undefined or, with a size, common
	machoExternal = 0x01
)

func readMachO(data []byte) (Object, error) {
	file, err := macho.NewFile(bytes.NewReader(data))
	if err != nil {
		return Object{}, err
	}
	object := Object{Format: MachO, Bits: 32, Underscore: true}
	if file.Magic == macho.Magic64 {
		object.Bits = 64
	}
	if file.Symtab == nil {
		return object, nil
	}
	for _, s := range file.Symtab.Syms {
		binding := Global
		switch {
		case s.Type&machoDebug != 0:
			continue
		case s.Type&machoKind == 0 && s.Value == 0:
			binding = Undefined
		case s.Type&machoExternal == 0 && file.Type == macho.TypeObj:
			binding = Local
		case s.Type&machoExternal == 0:
			binding = Unexported
		}
		// debug/macho drops the underscore from a name with a dot, taking it for Go's.
		if strings.Contains(s.Name, ".") && binding == Global {
			s.Name = "_" + s.Name
		}
		object.Symbols = append(object.Symbols, Symbol{s.Name, binding})
	}
	return object, nil
}

// readUniversal reads each CPU's part. macho.NewFatFile will not do, as a part may be an archive.
func readUniversal(data []byte) ([]Object, error) {
	const mostCPUs = 40 // a Java class has the same magic number, and then a version of 45 or more
	reader := bytes.NewReader(data[4:])
	var count uint32
	if binary.Read(reader, binary.BigEndian, &count) != nil || count > mostCPUs {
		return nil, errNotObject
	}
	var all []Object
	for range count {
		var part macho.FatArchHeader
		if binary.Read(reader, binary.BigEndian, &part) != nil || int64(part.Offset)+int64(part.Size) > int64(len(data)) {
			return nil, errTruncated
		}
		objects, err := parseSlice(data[part.Offset:][:part.Size])
		if err != nil {
			return nil, err
		}
		cpu := strings.ToLower(strings.TrimPrefix(part.Cpu.String(), "Cpu"))
		for _, object := range objects {
			object.Member = strings.TrimPrefix(object.Member+", "+cpu, ", ")
			all = append(all, object)
		}
	}
	return all, nil
}
