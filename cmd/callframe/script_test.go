package main

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output of scripts and of the manual, and the list of flags")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"callframe": main})
}

// TestScript runs testdata/VERB/*.txtar as TestScript/VERB/NAME. In a script,
// $ROOT is the root of the module.
func TestScript(t *testing.T) {
	root := moduleRoot(t)
	folders, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir:                 filepath.Join("testdata", folder.Name()),
				UpdateScripts:       *update,
				RequireExplicitExec: true,
				Setup: func(env *testscript.Env) error {
					env.Setenv("ROOT", root)
					env.Values[testKey{}] = env.T()
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"need": needTools, "status": execWithStatus, "json": compareJSON, "fits": fitsColumns,
				},
			})
		})
	}
}

type testKey struct{}

// needTools is "need TOOL...": without one of them the script is skipped, or in CI fails.
func needTools(ts *testscript.TestScript, _ bool, tools []string) {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err == nil {
			continue
		}
		if os.Getenv("CI") == "true" {
			ts.Fatalf("%s is not installed", tool)
		}
		ts.Value(testKey{}).(testscript.T).Skip(tool + " is not installed")
	}
}

// execWithStatus is "status N COMMAND...": exec, expecting exactly that exit status.
func execWithStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N COMMAND...")
	}
	status := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// compareJSON is "json PATH VALUE": the last output has VALUE at PATH, such as
// functions.0.name. A string is written bare, anything else as compact JSON
// with sorted keys; a missing key is null, and # is the length of an array.
func compareJSON(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: json PATH VALUE")
	}
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], ".") {
		value = child(ts, value, step)
	}
	got, isString := value.(string)
	if !isString {
		encoded, err := json.Marshal(value)
		ts.Check(err)
		got = string(encoded)
	}
	if (got == args[1]) == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func child(ts *testscript.TestScript, value any, step string) any {
	switch parent := value.(type) {
	case map[string]any:
		return parent[step]
	case []any:
		if step == "#" {
			return len(parent)
		}
		if i, err := strconv.Atoi(step); err == nil && i < len(parent) {
			return parent[i]
		}
	}
	ts.Fatalf("no %q in %v", step, value)
	return nil
}

// fitsColumns is "fits": no line of the last output is wider than 80 columns.
func fitsColumns(ts *testscript.TestScript, _ bool, _ []string) {
	for line := range strings.SplitSeq(ts.ReadFile("stdout"), "\n") {
		if width := len([]rune(line)); width > 80 {
			ts.Fatalf("a line is %d columns wide:\n%s", width, line)
		}
	}
}
