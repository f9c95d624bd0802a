package objfile

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"errors"
)

// The layouts and constants here are those of Microsoft's PE format
// specification, and for big objects those of winnt.h.
const (
	classExternal     = 2
	classStatic       = 3
	classWeakExternal = 105
)

var le = binary.LittleEndian

// isCOFF recognises an object, which has no magic number, by its machine.
func isCOFF(data []byte) bool {
	if len(data) < 2 {
		return false
	}
	switch le.Uint16(data) {
	case pe.IMAGE_FILE_MACHINE_I386, pe.IMAGE_FILE_MACHINE_AMD64,
		pe.IMAGE_FILE_MACHINE_ARMNT, pe.IMAGE_FILE_MACHINE_ARM64:
		return true
	}
	return false
}

func coffObject(machine uint16) Object {
	object := Object{Format: COFF, Bits: 64, Underscore: machine == pe.IMAGE_FILE_MACHINE_I386}
	if object.Underscore || machine == pe.IMAGE_FILE_MACHINE_ARMNT {
		object.Bits = 32
	}
	return object
}

func (o *Object) addCOFF(name string, class uint8, inSection bool, value uint32) {
	binding := Global
	switch {
	case class != classExternal && class != classStatic && class != classWeakExternal:
		return
	case class == classStatic:
		binding = Local
	case class == classExternal && !inSection && value == 0: // with a value it is common
		binding = Undefined
	case o.DLL:
		binding = Unexported
	}
	o.Symbols = append(o.Symbols, Symbol{name, binding})
}

func readCOFF(data []byte) (Object, error) {
	file, err := pe.NewFile(bytes.NewReader(data))
	if err != nil {
		return Object{}, err
	}
	for _, section := range file.Sections {
		if section.Offset != 0 && int64(section.Offset)+int64(section.Size) > int64(len(data)) {
			return Object{}, errTruncated
		}
	}
	object := coffObject(file.Machine)
	var exports pe.DataDirectory
	switch header := file.OptionalHeader.(type) {
	case *pe.OptionalHeader32:
		object.DLL, exports = true, header.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_EXPORT]
	case *pe.OptionalHeader64:
		object.DLL, exports = true, header.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_EXPORT]
	}
	if exports.Size != 0 {
		if object.Symbols, err = readExports(image{file, data}, exports.VirtualAddress); err != nil {
			return Object{}, err
		}
	}
	for _, s := range file.Symbols {
		object.addCOFF(s.Name, s.StorageClass, s.SectionNumber != 0, s.Value)
	}
	return object, nil
}

// An image is a DLL whose sections all lie within data.
type image struct {
	file *pe.File
	data []byte
}

// at returns the bytes from a relative virtual address to the end of its section.
func (i image) at(address uint32) []byte {
	for _, s := range i.file.Sections {
		if offset := address - s.VirtualAddress; s.Offset != 0 && offset < s.Size {
			return i.data[s.Offset:][offset:s.Size]
		}
	}
	return nil
}

func readExports(dll image, address uint32) ([]Symbol, error) {
	errOutside := errors.New("the export table lies outside the file")
	directory := dll.at(address)
	if len(directory) < 40 {
		return nil, errOutside
	}
	count, pointers := le.Uint32(directory[24:]), dll.at(le.Uint32(directory[32:]))
	if int64(count) > int64(len(pointers)/4) {
		return nil, errOutside
	}
	symbols := make([]Symbol, count)
	room := len(dll.data) // names do not overlap, so they cannot add up to more
	for i := range symbols {
		name, _, err := cString(dll.at(le.Uint32(pointers[4*i:])))
		if room -= len(name); err != nil || room < 0 {
			return nil, errOutside
		}
		symbols[i] = Symbol{name, Global}
	}
	return symbols, nil
}

// readShortImport reads the member that stands for one export in a Microsoft import library.
func readShortImport(data []byte) (Object, error) {
	const size, importData = 20, 1
	if len(data) < size {
		return Object{}, errTruncated
	}
	name, _, err := cString(data[size:])
	if err != nil {
		return Object{}, err
	}
	object := coffObject(le.Uint16(data[6:]))
	object.Symbols = []Symbol{{"__imp_" + name, Global}}
	if le.Uint16(data[18:])&3 != importData {
		object.Symbols = append(object.Symbols, Symbol{name, Global})
	}
	return object, nil
}

// readBigCOFF reads an object made with /bigobj, which debug/pe cannot.
func readBigCOFF(data []byte) (Object, error) {
	const (
		size, recordSize = 56, 20
		classID          = "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8"
	)
	if len(data) < size {
		return Object{}, errTruncated
	}
	if string(data[12:28]) != classID {
		return Object{}, errors.New("compiled with /GL, so it has no symbol table; compile it without")
	}
	start := int64(le.Uint32(data[48:]))
	end := start + recordSize*int64(le.Uint32(data[52:]))
	if end+4 > int64(len(data)) || end+int64(le.Uint32(data[end:])) > int64(len(data)) {
		return Object{}, errTruncated
	}
	object, names := coffObject(le.Uint16(data[6:])), pe.StringTable(data[end+4:])
	for at := start; at < end; at += recordSize * (1 + int64(data[at+19])) {
		record := data[at:]
		name, err := (&pe.COFFSymbol{Name: [8]byte(record)}).FullName(names)
		if err != nil {
			return Object{}, err
		}
		object.addCOFF(name, record[18], le.Uint32(record[12:]) != 0, le.Uint32(record[8:]))
	}
	return object, nil
}
