package cparse_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/callframe-abi/callframe/cparse"
)

func TestPreprocessorAgreesWithGCC(t *testing.T) {
	target, text := target(t, linux64), testdata(t, "macros.h")
	got, err := cparse.Preprocess(text, target, cparse.Options{})
	if err != nil {
		t.Fatal(err)
	}
	out := compile(t, compiler(t, target), text, "-E", "-P")
	want, err := cparse.Preprocess(out, target, cparse.Options{Preprocessed: true})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-gcc +built in\n%s", diff)
	}
}

// files returns a ReadFile for these paths and texts.
func files(texts map[string]string) func(string) (string, error) {
	return func(path string) (string, error) {
		if text, ok := texts[path]; ok {
			return text, nil
		}
		return "", fs.ErrNotExist
	}
}

func TestIncludes(t *testing.T) {
	read := files(map[string]string{
		"src/near.h":   "near",
		"a/near.h":     "far",
		"a/next.h":     "first\n#include_next <next.h>",
		"b/next.h":     "second",
		"a/once.h":     "#pragma once\nonce",
		"a/guard.h":    "#ifndef G\n#define G\nguarded\n#endif",
		"a/else.h":     "#ifndef E\n#define E\nyes\n#else\nagain\n#endif",
		"a/after.h":    "#ifndef A\n#define A\n#endif\nafter",
		"a/sys/deep.h": `#include "beside.h"`, "a/sys/beside.h": "beside",
	})
	for _, tt := range []struct{ rule, text, want string }{
		{"quotes look beside the file first", `#include "near.h"`, "near"},
		{"brackets do not", "#include <near.h>", "far"},
		{"include_next goes on from there", "#include <next.h>", "first second"},
		{"beside means beside the includer", `#include <sys\deep.h>`, "beside"},
		{"pragma once", "#include <once.h>\n#include <once.h>", "once"},
		{"a guard holds until it is undefined", "#include <guard.h>\n#include <guard.h>\n#undef G\n#include <guard.h>", "guarded guarded"},
		{"an else is no guard", "#include <else.h>\n#include <else.h>", "yes again"},
		{"nor is one with text after it", "#include <after.h>\n#include <after.h>", "after after"},
		{"a macro can name the file", "#define H <near.h>\n#include H", "far"},
		{"a missing file loses nothing else", "#include <missing.h>\nrest", "rest"},
		{"freestanding headers are built in", "#include <limits.h>\n#if LONG_MAX > INT_MAX\nwide\n#endif", "wide"},
		{"-D takes three forms", "A B F(2) EMPTY", "1 x y 2 + 2"},
	} {
		got, err := cparse.Preprocess(tt.text, target(t, linux64), cparse.Options{
			Name: "src/main.h", IncludeDirs: []string{"a", "b"}, ReadFile: read, Defines: []string{"A", "B=x y", "F(n)=n+n", "EMPTY="},
		})
		if strings.Join(got, " ") != tt.want || err != nil {
			t.Errorf("%s:\ngot  %s %v\nwant %s", tt.rule, got, err, tt.want)
		}
	}
}
