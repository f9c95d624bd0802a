// Package loader places one COFF or Mach-O object at an address, so that code
// compiled for Windows or an Apple system can run as bytes on Linux.
//
// It is not a linker: the object must define all that it uses, and its
// unwinding and debugging sections are left out.
package loader

import (
	"encoding/binary"
	"fmt"
)

// An Image is an object's sections, relocated to run at Base.
type Image struct {
	Base uint64
	Data []byte
	// Symbols holds the address of each global symbol, by its name in the object.
	Symbols map[string]uint64
}

const maxImage = 256 << 20

// place appends a section, padding data with zeros to size, and returns its address.
func (m *Image) place(data []byte, size, align uint64) (uint64, error) {
	start := (uint64(len(m.Data)) + align - 1) / align * align
	if size > maxImage || start+size > maxImage {
		return 0, fmt.Errorf("the object needs more than %d MiB", maxImage>>20)
	}
	m.Data = append(m.Data, make([]byte, start+size-uint64(len(m.Data)))...)
	copy(m.Data[start:], data)
	return m.Base + start, nil
}

// A fixup is a way of writing an address into code or data.
type fixup uint8

const (
	unknown fixup = iota
	absolute32
	absolute64
	relative32 // from the end of the field
	branch26   // AArch64 b and bl
	page21     // AArch64 adrp
	pageOffset // AArch64 add, load or store
)

// apply adds target to what the field at address holds already.
func (m *Image) apply(kind fixup, address, target uint64) error {
	size := uint64(4)
	if kind == absolute64 {
		size = 8
	}
	if address-m.Base+size > uint64(len(m.Data)) {
		return fmt.Errorf("a relocation at %#x lies outside the object", address)
	}
	le := binary.LittleEndian
	field := m.Data[address-m.Base:]
	word := le.Uint32(field)
	switch kind {
	case absolute64:
		le.PutUint64(field, le.Uint64(field)+target)
		return nil
	case absolute32:
		word += uint32(target)
	case relative32:
		word += uint32(target - address - 4)
	case branch26:
		word = word&^(1<<26-1) | (word+uint32((target-address)>>2))&(1<<26-1)
	case page21:
		addend := uint64(int64(int32(word>>5&0x7ffff<<13|word>>29&3<<11)) >> 11)
		pages := uint32((target+addend)>>12 - address>>12)
		word = word&0x9f00001f | pages&3<<29 | pages>>2&0x7ffff<<5
	case pageOffset:
		scale := accessScale(word)
		offset := (word>>10&0xfff<<scale + uint32(target)) & 0xfff
		word = word&^(0xfff<<10) | offset>>scale<<10
	}
	le.PutUint32(field, word)
	return nil
}

// accessScale returns log2 of the bytes that an AArch64 load or store moves, and 0 for add.
func accessScale(instruction uint32) uint32 {
	switch {
	case instruction&0x3b000000 != 0x39000000:
		return 0
	case instruction&0x04800000 == 0x04800000:
		return 4
	}
	return instruction >> 30
}

func undefined(name string) error { return fmt.Errorf("undefined reference to %s", name) }
