package objfile

import (
	"bytes"
	"debug/elf"
	"errors"
)

func readELF(data []byte) (Object, error) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return Object{}, err
	}
	object := Object{Format: ELF, Bits: 32}
	if file.Class == elf.ELFCLASS64 {
		object.Bits = 64
	}
	exported, err := file.DynamicSymbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return Object{}, err
	}
	all, err := file.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return Object{}, err
	}
	for _, s := range exported {
		binding := elfBinding(s)
		if s.Version != "" && binding == Global {
			// An old version can be reached only by a name that asks for it.
			object.Symbols = append(object.Symbols, Symbol{s.Name + "@" + s.Version, Global})
			if s.VersionIndex.IsHidden() {
				continue
			}
			object.Symbols = append(object.Symbols, Symbol{s.Name + "@@" + s.Version, Global})
		}
		object.Symbols = append(object.Symbols, Symbol{s.Name, binding})
	}
	for _, s := range all {
		if kind := elf.ST_TYPE(s.Info); kind == elf.STT_FILE || kind == elf.STT_SECTION {
			continue
		}
		binding := elfBinding(s)
		if binding == Local && file.Type == elf.ET_DYN {
			binding = Unexported // the linker has made hidden symbols local
		}
		object.Symbols = append(object.Symbols, Symbol{s.Name, binding})
	}
	return object, nil
}

func elfBinding(s elf.Symbol) Binding {
	switch {
	case s.Section == elf.SHN_UNDEF:
		return Undefined
	case elf.ST_BIND(s.Info) == elf.STB_LOCAL:
		return Local
	}
	return Global
}
