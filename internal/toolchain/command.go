package toolchain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
)

// DefaultTimeout limits a command run by [Command.Output] or [Command.Filter]
// when its context has no deadline.
const DefaultTimeout = 5 * time.Minute

// A Command is a program and its leading arguments.
type Command []string

// Parse splits a command such as "gcc -O2 -DNAME='a b'" and checks that its program exists.
func Parse(line string) (Command, error) {
	words, err := Split(line)
	if err != nil {
		return nil, err
	}
	if len(words) == 0 {
		return nil, errors.New("the command is empty")
	}
	if _, err := Find(words[0]); err != nil {
		return nil, err
	}
	return words, nil
}

// Split cuts a line into words as a POSIX shell does, honouring quotes and
// backslashes but expanding nothing. On Windows a backslash is an ordinary character.
func Split(line string) ([]string, error) {
	var (
		words           []string
		word            strings.Builder
		quote           rune
		inWord, escaped bool
	)
	for _, r := range line {
		switch {
		case escaped:
			if quote == '"' && !strings.ContainsRune("\"\\$`", r) {
				word.WriteByte('\\')
			}
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'' && runtime.GOOS != "windows":
			escaped, inWord = true, true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote, inWord = r, true
		case quote == 0 && unicode.IsSpace(r):
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
		default:
			word.WriteRune(r)
			inWord = true
		}
	}
	if quote != 0 || escaped {
		return nil, fmt.Errorf("unfinished quote or backslash in %q", line)
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}

// With returns a copy of c with more arguments.
func (c Command) With(args ...string) Command {
	return slices.Concat(c, args)
}

// String returns the command as it would be typed into a POSIX shell.
func (c Command) String() string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_=+/.,:@%", r)
	}
	words := make([]string, len(c))
	for i, word := range c {
		if word == "" || strings.ContainsFunc(word, needsQuotes) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}

// Cmd prepares the command in a process group of its own. When ctx ends the
// whole group is killed, so that a compiler driver leaves no children behind.
// The terminal's Ctrl-C does not reach that group: derive ctx from
// [os/signal.NotifyContext].
func (c Command) Cmd(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	cmd.WaitDelay = time.Second
	isolate(cmd)
	return cmd
}

// Output runs the command and returns its standard output. A failure is a [*RunError].
func (c Command) Output(ctx context.Context) ([]byte, error) {
	return c.Filter(ctx, nil)
}

// Filter is like [Command.Output], with stdin as the standard input.
func (c Command) Filter(ctx context.Context, stdin io.Reader) ([]byte, error) {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, DefaultTimeout)
		defer cancel()
	}
	var stdout, stderr bytes.Buffer
	cmd := c.Cmd(ctx)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	err := cmd.Run()
	if err == nil {
		return stdout.Bytes(), nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return stdout.Bytes(), &RunError{Command: c, Stderr: stderr.String(), Err: err}
}

// A RunError is a command's failure, with what it wrote to standard error.
type RunError struct {
	Command Command
	Stderr  string
	Err     error // an *exec.ExitError, the context's error, or why it did not start
}

func (e *RunError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", e.Command[0], e.Err, e.Stderr))
}

func (e *RunError) Unwrap() error { return e.Err }
