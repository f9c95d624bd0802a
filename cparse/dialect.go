package cparse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/callframe-abi/callframe/abi"
	"github.com/callframe-abi/callframe/ctype"
)

// A dialect is the C of one compiler for one target.
type dialect struct {
	target        string
	model         *ctype.Model
	macros        map[string]string // those of targetMacros
	i386, windows bool
	microsoft     bool // the compiler has Microsoft's extensions on
}

// targetMacros are the predefined macros that do not follow from the data model. A row
// applies if each of its words is a part of the target's name or the compiler's.
var targetMacros = [...]struct{ when, macros string }{
	{"", `__STDC_HOSTED__ __STDC_VERSION__=201710L __STDC_UTF_16__ __STDC_UTF_32__ __CHAR_BIT__=8 __FLT_RADIX__=2 __FLT_MANT_DIG__=24
		__DBL_MANT_DIG__=53 __ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321 __ORDER_PDP_ENDIAN__=3412 __NO_INLINE__
		__FINITE_MATH_ONLY__=0 __PRAGMA_REDEFINE_EXTNAME __ATOMIC_RELAXED=0 __ATOMIC_CONSUME=1 __ATOMIC_ACQUIRE=2 __ATOMIC_RELEASE=3
		__ATOMIC_ACQ_REL=4 __ATOMIC_SEQ_CST=5`},
	{"gcc", "__STDC__ __GNUC__=12 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=0 __GNUC_STDC_INLINE__ __FLT_EVAL_METHOD__=0"},
	{"clang", "__clang__ __llvm__ __clang_major__=22 __clang_minor__=1"},
	{"clang gnu", gnuClang},
	{"clang gnueabihf", gnuClang},
	{"clang apple", gnuClang},

	{"linux", "__linux__ __linux linux __gnu_linux__ __unix__ __unix unix __ELF__"},
	{"elf", "__ELF__"},
	{"apple", `__APPLE__ __MACH__ __APPLE_CC__=6000 __BLOCKS__ __LITTLE_ENDIAN__ TARGET_OS_MAC TARGET_OS_OSX
		__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__=110000 __nonnull=_Nonnull __nullable=_Nullable __null_unspecified=_Null_unspecified`},
	{"windows", "_WIN32"},
	{"windows gnu", "WIN32 WINNT __WIN32 __WIN32__ __WINNT __WINNT__ __MINGW32__ __MSVCRT__"},
	// MinGW's headers ask whether these are macros. Here they are keywords, so each stands for itself.
	{"windows gnu", "__declspec=__declspec __cdecl=__cdecl __stdcall=__stdcall __fastcall=__fastcall __thiscall=__thiscall"},
	{"windows gnu gcc", "_INTEGRAL_MAX_BITS=64 __GNUC_MINOR__=0"},
	{"msvc", "_MSC_VER=1933 _MSC_FULL_VER=193300000 _MSC_EXTENSIONS _INTEGRAL_MAX_BITS=64"},

	{"x86_64", "__x86_64__ __x86_64 __amd64__ __amd64 __MMX__ __SSE__ __SSE2__ __SSE_MATH__ __SSE2_MATH__ __FXSR__"},
	{"x86_64 windows", "_WIN64"},
	{"x86_64 windows gnu", "WIN64 __WIN64 __WIN64__ __MINGW64__ __SEH__"},
	{"x86_64 msvc", "_M_X64=100 _M_AMD64=100"},
	{"i686", "__i386__ __i386 i386 __i686__ __i686 __ILP32__ _ILP32"},
	{"i686 gcc", "__FLT_EVAL_METHOD__=2"},
	{"i686 windows gnu", "_X86_"},
	{"i686 msvc", "_M_IX86=600 _M_IX86_FP=0"},
	{"aarch64", "__aarch64__ __AARCH64EL__ __ARM_64BIT_STATE __ARM_ARCH=8 __ARM_ARCH_ISA_A64 __ARM_NEON __ARM_FP=14 __ARM_PCS_AAPCS64"},
	{"aarch64 apple", "__arm64__ __arm64"},
	{"aarch64 msvc", "_WIN64 _M_ARM64"},
	{"arm", "__arm__ __ARMEL__ __ARM_32BIT_STATE __ARM_ARCH=7 __ARM_ARCH_7A__ __ARM_EABI__ __ARM_PCS_VFP __VFP_FP__"},
	{"riscv64", "__riscv __riscv_xlen=64 __riscv_flen=64 __riscv_float_abi_double __riscv_atomic __riscv_mul __riscv_div __riscv_compressed"},
	{"powerpc", "__powerpc__ __PPC__ _ARCH_PPC _BIG_ENDIAN __BIG_ENDIAN__ __LONG_DOUBLE_128__ __LONG_DOUBLE_IBM128__"},
	{"powerpc gcc", "_CALL_SYSV __powerpc __PPC"},
	{"powerpc64le", `__powerpc__ __powerpc64__ __PPC__ __PPC64__ _ARCH_PPC _ARCH_PPC64 _ARCH_PWR8 _CALL_ELF=2 _CALL_LINUX _LITTLE_ENDIAN
		__LITTLE_ENDIAN__ __ALTIVEC__ __VSX__ __LONG_DOUBLE_128__ __LONG_DOUBLE_IBM128__`},
	{"powerpc64le gcc", "__FLOAT128__"},
	{"epiphany", "__epiphany__"},
}

const gnuClang = "__STDC__ __GNUC__=4 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=1 __GNUC_STDC_INLINE__"

func newDialect(t *abi.Target) *dialect {
	d := &dialect{target: t.Name, model: t.Model, macros: make(map[string]string, 80), i386: t.Arch == abi.I386, windows: t.OS == abi.Windows}
	d.microsoft = t.MSVC || d.windows && t.Compiler == abi.GCC
	d.macros["__USER_LABEL_PREFIX__"] = t.SymbolPrefix
	parts := append(strings.Split(t.Name, "-"), string(t.Compiler))
	for _, row := range targetMacros {
		if slices.ContainsFunc(strings.Fields(row.when), func(word string) bool { return !slices.Contains(parts, word) }) {
			continue
		}
		for definition := range strings.FieldsSeq(row.macros) {
			name, value, ok := strings.Cut(definition, "=")
			if !ok {
				value = "1"
			}
			d.macros[name] = value
		}
	}
	return d
}

// holds reports whether a condition on predefined macros is true. In "A|B !C", A or B must be defined, and C must not.
func (d *dialect) holds(condition string) bool {
	for clause := range strings.FieldsSeq(condition) {
		names, negated := strings.CutPrefix(clause, "!")
		found := false
		for name := range strings.SplitSeq(names, "|") {
			_, defined := d.predefined(name)
			found = found || defined
		}
		if found == negated {
			return false
		}
	}
	return true
}

func (d *dialect) labelPrefix() string { return d.macros["__USER_LABEL_PREFIX__"] }

// macro returns the macro of this name that is there from the start, or nil.
func (d *dialect) macro(name string) *macro {
	if value, ok := d.predefined(name); ok {
		return &macro{definition: " " + value}
	}
	return dynamicMacro(name)
}

// predefined returns the value of a predefined macro.
func (d *dialect) predefined(name string) (string, bool) {
	if value, ok := d.macros[name]; ok || !strings.HasPrefix(name, "_") {
		return value, ok
	}
	value := d.modelMacro(name)
	return value, value != ""
}

// modelMacro returns the value of a macro that follows from the data model, or "".
func (d *dialect) modelMacro(name string) string {
	m := d.model
	choose := func(condition bool, yes, no string) string {
		if condition {
			return yes
		}
		return no
	}
	switch name {
	case "__LP64__", "_LP64":
		return choose(m.LongSize == 8, "1", "")
	case "__CHAR_UNSIGNED__":
		return choose(m.CharSigned, "", "1")
	case "__BYTE_ORDER__":
		return choose(m.BigEndian, "__ORDER_BIG_ENDIAN__", "__ORDER_LITTLE_ENDIAN__")
	case "__FLOAT_WORD_ORDER__":
		return choose(m.Clang, "", d.modelMacro("__BYTE_ORDER__"))
	case "__LDBL_MANT_DIG__":
		return [...]string{ctype.Binary64: "53", ctype.X87: "64", ctype.Binary128: "113", ctype.DoubleDouble: "106"}[m.LongDouble]
	case "__FLT16_MANT_DIG__":
		return choose(m.HasFloat16, "11", "")
	case "__SIZEOF_FLOAT128__":
		return choose(m.HasFloat128 && d.holds("__x86_64__|__i386__"), "16", "")
	}
	stem, ok := strings.CutSuffix(strings.TrimPrefix(name, "__"), "__")
	if !ok {
		return ""
	}
	if of, ok := strings.CutPrefix(stem, "SIZEOF_"); ok {
		if t := d.standardType(strings.TrimSuffix(of, "_T")); t != nil && m.Size(t) > 0 {
			return strconv.FormatInt(m.Size(t), 10)
		}
		return ""
	}
	cut := strings.LastIndexByte(stem, '_')
	t := d.standardType(stem[:max(cut, 0)])
	if t == nil || !t.Kind().IsInteger() || t.Kind() == ctype.KindInt128 {
		return ""
	}
	switch stem[cut+1:] {
	case "TYPE":
		return t.Kind().String()
	case "WIDTH":
		return strconv.FormatInt(8*m.Size(t), 10)
	case "MAX":
		return d.largest(t)
	case "MIN":
		return choose(m.Signed(t), "(-"+d.largest(t)+" - 1)", "0")
	}
	return ""
}

// largest spells the largest value of an integer type.
func (d *dialect) largest(t *ctype.Type) string {
	n, suffix := ^uint64(0)>>(64-8*d.model.Size(t)), ""
	if d.model.Signed(t) {
		n >>= 1
	} else if t.Kind() >= ctype.KindInt {
		suffix = "U"
	}
	if k := t.Kind(); k >= ctype.KindLongLong {
		suffix += "LL"
	} else if k >= ctype.KindLong {
		suffix += "L"
	}
	return "0x" + strconv.FormatUint(n, 16) + suffix
}

// standardType returns the type that a part of a predefined macro's name stands for, such as UINT_LEAST16, or nil.
func (d *dialect) standardType(stem string) *ctype.Type {
	m := d.model
	if signed, ok := strings.CutPrefix(stem, "UINT"); ok && signed != "" {
		return unsignedOf(d.standardType("INT" + signed))
	}
	switch strings.Replace(stem, "_LEAST", "", 1) {
	case "SCHAR", "INT8":
		return ctype.SChar
	case "SHRT", "SHORT", "INT16":
		return ctype.Short
	case "INT32":
		if d.holds("__epiphany__") { // as newlib has it
			return ctype.Long
		}
		return ctype.Int
	case "INT", "SIG_ATOMIC":
		return ctype.Int
	case "LONG":
		return ctype.Long
	case "LONG_LONG":
		return ctype.LongLong
	case "INT64", "INT_FAST64":
		return m.Int64T
	case "INT128":
		return ctype.Int128
	case "INTMAX":
		if m.LongSize == 8 {
			return ctype.Long
		}
		return ctype.LongLong
	case "INT_FAST8", "INT_FAST16", "INT_FAST32":
		return d.fastType(stem)
	case "PTRDIFF", "INTPTR":
		return m.PtrDiffT
	case "SIZE":
		return m.SizeT
	case "WCHAR":
		return m.WCharT
	case "WINT":
		return m.WIntT
	case "CHAR16":
		return ctype.UShort
	case "CHAR32":
		return d.standardType("UINT32")
	case "POINTER":
		return ctype.PointerTo(ctype.Void)
	case "FLOAT":
		return ctype.Float
	case "DOUBLE":
		return ctype.Double
	case "LONG_DOUBLE":
		return ctype.LongDouble
	}
	return nil
}

// fastType returns the type that the C library chooses for int_fast8_t, int_fast16_t or int_fast32_t.
func (d *dialect) fastType(stem string) *ctype.Type {
	switch {
	case d.holds("__epiphany__"):
		return ctype.Int
	case d.holds("__linux__") && stem != "INT_FAST8":
		return d.model.PtrDiffT
	}
	return d.standardType(strings.Replace(stem, "_FAST", "", 1))
}

func unsignedOf(t *ctype.Type) *ctype.Type {
	if t == nil {
		return nil
	}
	for _, u := range [...]*ctype.Type{ctype.UChar, ctype.UShort, ctype.UInt, ctype.ULong, ctype.ULongLong} {
		if u.Kind() == t.Kind()+1 {
			return u
		}
	}
	return nil
}
