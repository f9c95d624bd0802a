package loader

import (
	"bytes"
	"debug/macho"
	"errors"
	"fmt"
)

// MachO loads an Apple object at base, which must be a multiple of 4096.
func MachO(object []byte, base uint64) (*Image, error) {
	f, err := macho.NewFile(bytes.NewReader(object))
	if err != nil {
		return nil, fmt.Errorf("not a Mach-O object: %w", err)
	}
	if f.Symtab == nil {
		return nil, errors.New("the object has no symbols")
	}
	// The sections keep their distances, as references between them assume.
	image := &Image{Base: base, Symbols: map[string]uint64{}}
	var end uint64
	for _, s := range f.Sections {
		end = max(end, s.Addr+s.Size)
	}
	if _, err := image.place(nil, end, 1); err != nil {
		return nil, err
	}
	for _, s := range f.Sections {
		if s.Offset == 0 || s.Seg == "__DWARF" || isUnwinding(s.Name) {
			continue
		}
		data, err := s.Data()
		if err != nil {
			return nil, err
		}
		copy(image.Data[s.Addr:], data)
		if err := image.relocateMachO(f, s); err != nil {
			return nil, err
		}
	}
	const external = 1
	for _, s := range f.Symtab.Syms {
		if s.Sect != 0 && s.Type&external != 0 {
			image.Symbols[s.Name] = base + s.Value
		}
	}
	return image, nil
}

func (m *Image) relocateMachO(f *macho.File, s *macho.Section) error {
	var addend uint64
	for _, r := range s.Relocs {
		if f.Cpu == macho.CpuArm64 && macho.RelocTypeARM64(r.Type) == macho.ARM64_RELOC_ADDEND {
			addend = uint64(int32(r.Value<<8) >> 8)
			continue
		}
		kind, target := machOFixup(f.Cpu, r), m.Base+addend
		switch addend = 0; {
		case !r.Extern && r.Pcrel:
			continue // right wherever the object lies
		case !r.Extern:
		case int(r.Value) >= len(f.Symtab.Syms):
			return fmt.Errorf("a relocation names symbol %d, which the object lacks", r.Value)
		case f.Symtab.Syms[r.Value].Sect == 0:
			return undefined(f.Symtab.Syms[r.Value].Name)
		default:
			target += f.Symtab.Syms[r.Value].Value
		}
		if kind == unknown {
			return fmt.Errorf("relocation %d of Mach-O for %v is not supported", r.Type, f.Cpu)
		}
		if err := m.apply(kind, m.Base+s.Addr+uint64(r.Addr), target); err != nil {
			return err
		}
	}
	return nil
}

func machOFixup(cpu macho.Cpu, r macho.Reloc) fixup {
	if r.Type == 0 && r.Len == 3 { // UNSIGNED, on both CPUs
		return absolute64
	}
	if cpu == macho.CpuArm64 {
		switch macho.RelocTypeARM64(r.Type) {
		case macho.ARM64_RELOC_BRANCH26:
			return branch26
		case macho.ARM64_RELOC_PAGE21:
			return page21
		case macho.ARM64_RELOC_PAGEOFF12:
			return pageOffset
		}
		return unknown
	}
	switch macho.RelocTypeX86_64(r.Type) {
	case macho.X86_64_RELOC_SIGNED, macho.X86_64_RELOC_BRANCH,
		macho.X86_64_RELOC_SIGNED_1, macho.X86_64_RELOC_SIGNED_2, macho.X86_64_RELOC_SIGNED_4:
		return relative32 // the field already allows for an immediate after it
	}
	return unknown
}
