package cparse_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/cparse"
	"github.com/callframe-abi/callframe/ctype"
	"github.com/callframe-abi/callframe/internal/toolchain"
)

var update = flag.Bool("update", false, "write builtin/win32.tsv from the installed MinGW headers")

const win32Headers = `#define WIN32_LEAN_AND_MEAN
#include <winsock2.h>
#include <windows.h>
#include <winternl.h>
#include <ws2tcpip.h>
#include <wtypes.h>
#include <unknwn.h>
#include <shellapi.h>
#include <mmsystem.h>
#include <commdlg.h>
#include <commctrl.h>
#include <shtypes.h>
#include <uxtheme.h>
#include <setupapi.h>
#include <dbghelp.h>
#include <tlhelp32.h>
#include <psapi.h>
#include <wininet.h>
#include <bcrypt.h>
#include <wincrypt.h>
`

// win32Typedefs returns the typedefs of the headers for drivers and, over those, of the headers for programs.
func win32Typedefs(t *testing.T, target *abi.Target) map[string]*ctype.Type {
	t.Helper()
	cc := compiler(t, target)
	for _, dir := range toolchain.For(target.Name).IncludeDirs() {
		cc = cc.With("-idirafter", filepath.Join(dir, "ddk"))
	}
	types := upperCaseTypedefs(t, target, compile(t, cc, "#include <ntifs.h>\n", "-E"))
	maps.Copy(types, upperCaseTypedefs(t, target, compile(t, cc, win32Headers, "-E")))
	return types
}

// upperCaseTypedefs returns the typedefs whose names are written as Win32's are.
func upperCaseTypedefs(t *testing.T, target *abi.Target, preprocessed string) map[string]*ctype.Type {
	t.Helper()
	unit := parse(t, preprocessed, target, cparse.Options{Preprocessed: true})
	types := map[string]*ctype.Type{}
	for _, typ := range unit.Types {
		if name, _ := typ.Type.Typedef(); name == typ.Name {
			types[name] = typ.Type
		}
	}
	for _, f := range unit.Functions {
		if list, err := unit.ParseTypes(f.Name); f.Pointer && err == nil {
			types[f.Name] = list[0]
		}
	}
	maps.DeleteFunc(types, func(name string, _ *ctype.Type) bool {
		return name == "" || name[0] == '_' || strings.ContainsFunc(name, unicode.IsLower)
	})
	return types
}

// The built-in Win32 types are as large as the headers make them, on both widths.
func TestWin32Table(t *testing.T) {
	narrow, wide := target(t, mingw32), target(t, mingw64)
	headers := map[*abi.Target]map[string]*ctype.Type{narrow: win32Typedefs(t, narrow), wide: win32Typedefs(t, wide)}
	if *update {
		writeWin32Table(t, headers[narrow], headers[wide])
		return
	}
	for target, types := range headers {
		m, empty, known := target.Model, parse(t, "", target, cparse.Options{}), 0
		for name, want := range types {
			list, err := empty.ParseTypes(name)
			if err != nil {
				continue
			}
			known++
			got := list[0]
			if m.Size(got) != m.Size(want) || m.Align(got) != m.Align(want) || class(m, got) != class(m, want) {
				t.Errorf("%s: %s is built in as %s of %d bytes, but is %s of %d", target, name, class(m, got), m.Size(got), class(m, want), m.Size(want))
			}
		}
		if known < 2000 {
			t.Errorf("%s: only %d of the headers' types are built in", target, known)
		}
	}
}

func class(m *ctype.Model, t *ctype.Type) string {
	switch {
	case t.Kind().IsInteger() && m.Signed(t):
		return "a signed integer"
	case t.Kind().IsInteger():
		return "an unsigned integer"
	}
	return t.Kind().String()
}

func writeWin32Table(t *testing.T, narrow, wide map[string]*ctype.Type) {
	t.Helper()
	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(narrow)) {
		if other := wide[name]; other != nil {
			if definition := portable(narrow[name], other); definition != "" {
				table.WriteString(name + "\t" + definition + "\n")
			}
		}
	}
	if err := os.WriteFile("builtin/win32.tsv", []byte(table.String()), 0o644); err != nil {
		t.Fatal(err)
	}
}

// portable spells a scalar or pointer type so that it is right on both widths, or returns "".
func portable(narrow, wide *ctype.Type) string {
	switch k := narrow.Kind(); {
	case k == ctype.KindPointer && wide.Kind() == k:
		of := withoutTypedefs(narrow)
		if of.Elem().Kind().IsInteger() && of.Elem().Kind() != wide.Elem().Kind() {
			return portable(of.Elem(), wide.Elem()) + " *"
		}
		anyConvention := strings.NewReplacer("__stdcall ", "", "__cdecl ", "", "__fastcall ", "")
		switch spelled := of.String(); {
		case strings.ContainsAny(spelled, "{[") || anyConvention.Replace(spelled) != withoutTypedefs(wide).String():
			return "~ void *"
		case strings.Contains(spelled, "ID *const"): // REFIID, which is a reference in C++
			return "~ " + spelled
		default:
			return spelled
		}
	case k == ctype.KindEnum && wide.Kind() == k:
		return "~ " + narrow.Elem().String()
	case standsFor(narrow, "wchar_t"):
		return "WCHAR"
	case k == ctype.KindLong && wide.Kind() == k: // which are not long everywhere
		return "LONG"
	case k == ctype.KindULong && wide.Kind() == k:
		return "ULONG"
	case (k.IsInteger() || k.IsFloat()) && wide.Kind() == k:
		return k.String()
	case k.IsInteger() && wide.Kind() == ctype.KindLongLong:
		return map[ctype.Kind]string{ctype.KindInt: "intptr_t", ctype.KindLong: "__win32_long_ptr"}[k]
	case k.IsInteger() && wide.Kind() == ctype.KindULongLong:
		return map[ctype.Kind]string{ctype.KindUInt: "uintptr_t", ctype.KindULong: "__win32_ulong_ptr"}[k]
	}
	return ""
}

func standsFor(t *ctype.Type, typedef string) bool {
	for name, of := t.Typedef(); name != ""; name, of = of.Typedef() {
		if name == typedef {
			return true
		}
	}
	return false
}

func withoutTypedefs(t *ctype.Type) *ctype.Type {
	for name, of := t.Typedef(); name != ""; name, of = t.Typedef() {
		t = of
	}
	return t
}
