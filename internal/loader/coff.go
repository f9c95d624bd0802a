package loader

import (
	"bytes"
	"debug/pe"
	"fmt"
	"strings"
)

var coffFixups = []struct {
	machine, relocation uint16
	kind                fixup
}{
	{pe.IMAGE_FILE_MACHINE_I386, 0x06, absolute32},
	{pe.IMAGE_FILE_MACHINE_I386, 0x14, relative32},
	{pe.IMAGE_FILE_MACHINE_AMD64, 0x01, absolute64},
	{pe.IMAGE_FILE_MACHINE_AMD64, 0x02, absolute32},
	{pe.IMAGE_FILE_MACHINE_AMD64, 0x04, relative32},
	{pe.IMAGE_FILE_MACHINE_ARM64, 0x03, branch26},
	{pe.IMAGE_FILE_MACHINE_ARM64, 0x04, page21},
	{pe.IMAGE_FILE_MACHINE_ARM64, 0x06, pageOffset},
	{pe.IMAGE_FILE_MACHINE_ARM64, 0x07, pageOffset},
	{pe.IMAGE_FILE_MACHINE_ARM64, 0x0e, absolute64},
}

// COFF loads a Windows object at base, which must be a multiple of 4096.
func COFF(object []byte, base uint64) (*Image, error) {
	f, err := pe.NewFile(bytes.NewReader(object))
	if err != nil {
		return nil, fmt.Errorf("not a COFF object: %w", err)
	}
	image := &Image{Base: base, Symbols: map[string]uint64{}}
	addresses := map[int16]uint64{} // by section number
	for i, s := range f.Sections {
		if s.Characteristics&pe.IMAGE_SCN_MEM_DISCARDABLE != 0 || isUnwinding(s.Name) {
			continue
		}
		var data []byte
		if s.Offset != 0 {
			if data, err = s.Data(); err != nil {
				return nil, err
			}
		}
		align := uint64(1) << max(s.Characteristics>>20&15, 1) >> 1
		if addresses[int16(i+1)], err = image.place(data, uint64(s.Size), align); err != nil {
			return nil, err
		}
	}
	const external = 2
	for _, s := range f.Symbols {
		if address, placed := addresses[s.SectionNumber]; placed && s.StorageClass == external {
			image.Symbols[s.Name] = address + uint64(s.Value)
		}
	}
	for i := range f.Sections {
		if address, placed := addresses[int16(i+1)]; placed {
			for _, r := range f.Sections[i].Relocs {
				if err := image.relocateCOFF(f, r, address, addresses); err != nil {
					return nil, err
				}
			}
		}
	}
	return image, nil
}

func isUnwinding(section string) bool {
	section, _, _ = strings.Cut(section, "$")
	return section == ".pdata" || section == ".xdata" || section == ".eh_frame" || section == "__eh_frame" || section == "__compact_unwind"
}

func (m *Image) relocateCOFF(f *pe.File, r pe.Reloc, section uint64, addresses map[int16]uint64) error {
	if int(r.SymbolTableIndex) >= len(f.COFFSymbols) {
		return fmt.Errorf("a relocation names symbol %d, which the object lacks", r.SymbolTableIndex)
	}
	symbol := f.COFFSymbols[r.SymbolTableIndex]
	target, placed := addresses[symbol.SectionNumber]
	if !placed {
		name, _ := symbol.FullName(f.StringTable) // NewFile has read it
		return undefined(name)
	}
	for _, known := range coffFixups {
		if known.machine == f.Machine && known.relocation == r.Type {
			return m.apply(known.kind, section+uint64(r.VirtualAddress), target+uint64(symbol.Value))
		}
	}
	return fmt.Errorf("COFF relocation %#x of machine %#x is not supported", r.Type, f.Machine)
}
