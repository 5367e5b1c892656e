// Package shell reads the commands that agents run, and what they print. It runs
// nothing. Where it cannot tell, it says so or returns nothing.
package shell

import (
	"path"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const (
	longestCommand = 64 << 10
	mostSteps      = 300
	deepestScript  = 3

	// expansion stands for a part of a word that only the shell could work out.
	expansion = "\x00"
	// lastStatus and pipeStatus stand for $? and ${PIPESTATUS[0]}.
	lastStatus = expansion + "?"
	pipeStatus = expansion + "|"
)

// A step is one simple command.
type step struct {
	place
	args     []string // unquoted, from the program on, without wrappers such as env
	text     string   // as typed, without redirections
	dir      string   // relative to where the command began, or absolute
	stashed  bool     // it runs between "git stash" and "git stash pop"
	inputs   []string // of < redirections
	typed    []string // the words of text
	declared []string // the statements such as export that come just before it
}

// A place is what the surrounding syntax does with a step's status and output.
type place struct {
	hidden     bool // the whole command can succeed though this fails
	masked     bool // hidden by more than a later statement
	background bool
	captured   bool     // it is in a substitution
	piped      bool     // it reads another step's output
	fed        bool     // it reads a file or a here-document
	diverted   bool     // its output goes to a file, to a variable or nowhere
	outputs    []string // of > redirections
	filters    []*step  // the later parts of its pipeline
	onSuccess  *step    // runs only if it succeeded
	next       *step    // begins the statement after the one that it ends
}

func (s *step) program() string {
	if len(s.args) == 0 {
		return ""
	}
	return programName(s.args[0])
}

func programName(word string) string {
	name := word[strings.LastIndexAny(word, `/\`)+1:]
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// A reader flattens a script into steps.
type reader struct {
	source            string
	steps             []*step
	dir               string
	errexit, pipefail bool
	depth             int
	declared          []string // since the last step
	failed            bool
}

// parse returns the steps of a command in order, or false if it cannot be read.
func parse(command string) ([]*step, bool) {
	r := reader{dir: "."}
	r.script(command, place{})
	if r.failed {
		return nil, false
	}
	stashed := false
	for _, s := range r.steps {
		if verb, rest := gitVerb(s); verb == "stash" && !looks(s) {
			stashed = !hasFlag(rest, "pop apply")
		}
		s.stashed = stashed
	}
	return r.steps, true
}

func (r *reader) script(source string, at place) {
	if len(source) > longestCommand || r.depth > deepestScript {
		r.failed = true
		return
	}
	file, err := syntaxOf(source)
	if err != nil {
		r.failed = true
		return
	}
	r.source = source
	r.depth++
	r.subshell(file.Stmts, at)
}

// lastParse spares the second parse of a command: its files are wanted for
// the call, and its checks for the result. It also keeps the parser, which is large.
var lastParse struct {
	sync.Mutex
	parser *syntax.Parser
	source string
	file   *syntax.File
	err    error
}

// syntaxOf returns a tree that the caller must not change.
func syntaxOf(source string) (*syntax.File, error) {
	last := &lastParse
	last.Lock()
	defer last.Unlock()
	if last.parser == nil {
		last.parser = syntax.NewParser()
	} else if last.source == source {
		return last.file, last.err
	}
	file, err := last.parser.Parse(strings.NewReader(source), "")
	last.source, last.file, last.err = source, file, err
	return file, err
}

func (r *reader) subshell(list []*syntax.Stmt, at place) {
	dir, errexit, pipefail := r.dir, r.errexit, r.pipefail
	r.list(list, at)
	r.dir, r.errexit, r.pipefail = dir, errexit, pipefail
}

func (r *reader) list(list []*syntax.Stmt, at place) {
	var previous []*step
	for i, statement := range list {
		here := at
		// "set -e" does not stop at a failure in the first part of "a && b".
		if i < len(list)-1 && (!r.errexit || isChain(statement)) {
			here.hidden = true
		}
		steps := r.statement(statement, here)
		for _, s := range previous {
			if len(steps) > 0 && s.next == nil && !s.background {
				s.next = steps[0]
			}
		}
		previous = steps
	}
}

func isChain(statement *syntax.Stmt) bool {
	binary, ok := statement.Cmd.(*syntax.BinaryCmd)
	return ok && binary.Op == syntax.AndStmt
}

func (p place) mask() place {
	p.hidden, p.masked = true, true
	return p
}

// statement returns the steps that it added.
func (r *reader) statement(statement *syntax.Stmt, at place) []*step {
	if r.failed = r.failed || len(r.steps) > mostSteps; r.failed {
		return nil
	}
	first := len(r.steps)
	if statement.Background || statement.Negated {
		at = at.mask()
		at.background = at.background || statement.Background
	}
	inputs := r.redirect(statement.Redirs, &at)
	switch command := statement.Cmd.(type) {
	case nil:
		r.steps = append(r.steps, &step{place: at, dir: r.dir})
	case *syntax.CallExpr:
		r.substitutions(command, at)
		r.call(command, at, inputs)
	case *syntax.BinaryCmd:
		r.binary(command, at)
	case *syntax.Block:
		r.list(command.Stmts, at)
	case *syntax.Subshell:
		r.subshell(command.Stmts, at)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			r.statement(command.Stmt, at)
		}
	case *syntax.FuncDecl:
	case *syntax.DeclClause:
		r.substitutions(command, at)
		r.declared = append(r.declared, r.typed(command))
	default: // loops and conditions, whose parts may run many times or never
		dir := r.dir
		syntax.Walk(command, func(node syntax.Node) bool {
			inner, ok := node.(*syntax.Stmt)
			if ok {
				r.statement(inner, at.mask())
			}
			return !ok
		})
		if r.dir != dir {
			r.dir = expansion
		}
	}
	return r.steps[first:]
}

func (r *reader) redirect(redirections []*syntax.Redirect, at *place) (inputs []string) {
	for _, redirection := range redirections {
		switch redirection.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
			at.fed = true
		case syntax.RdrIn:
			at.fed = true
			inputs = append(inputs, resolve(r.dir, unquote(redirection.Word)))
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
			at.diverted = true
			if len(at.outputs) < 8 {
				at.outputs = append(slices.Clip(at.outputs), resolve(r.dir, unquote(redirection.Word)))
			}
		}
	}
	return inputs
}

func (r *reader) substitutions(command syntax.Node, outer place) {
	at := place{captured: true, diverted: true, background: outer.background}.mask()
	syntax.Walk(command, func(node syntax.Node) bool {
		switch inner := node.(type) {
		case *syntax.CmdSubst:
			r.subshell(inner.Stmts, at)
		case *syntax.ProcSubst:
			r.subshell(inner.Stmts, at)
		default:
			return true
		}
		return false
	})
}

func (r *reader) binary(command *syntax.BinaryCmd, at place) {
	switch command.Op {
	case syntax.AndStmt:
		left, right := r.statement(command.X, at), r.statement(command.Y, at)
		for _, s := range left {
			if len(right) > 0 && s.onSuccess == nil && s.hidden == at.hidden && len(s.filters) == 0 && s.next == nil {
				s.onSuccess = right[0]
			}
		}
	case syntax.OrStmt:
		r.statement(command.X, at.mask())
		r.statement(command.Y, at.mask())
	default:
		source, sink := at, at
		if !r.pipefail {
			source = at.mask()
		}
		sink.piped = true
		dir := r.dir
		left := r.statement(command.X, source)
		r.dir = dir
		right := r.statement(command.Y, sink)
		for _, s := range left {
			s.filters = append(s.filters, right...)
		}
	}
}

func (r *reader) call(call *syntax.CallExpr, at place, inputs []string) {
	if len(call.Args) == 0 {
		return
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = unquote(word)
	}
	s := &step{place: at, args: unwrap(words), dir: r.dir, inputs: inputs}
	var typed []string
	for _, assignment := range call.Assigns {
		typed = append(typed, r.typed(assignment))
	}
	for _, word := range call.Args {
		typed = append(typed, r.typed(word))
	}
	s.text, s.typed = strings.Join(typed, " "), typed
	if !at.captured {
		s.declared, r.declared = r.declared, nil
	}
	switch s.program() {
	case "cd", "pushd", "popd":
		r.dir = expansion
		if to := operands(s.args[1:], ""); len(to) == 1 && to[0] != "-" {
			r.dir = resolve(s.dir, to[0])
		}
	case "set":
		r.set(s.args[1:])
	case "sh", "bash", "zsh", "dash":
		i := slices.IndexFunc(s.args, func(arg string) bool { return isShortFlag(arg, "c") })
		if i > 0 && i+1 < len(s.args) {
			inner := reader{dir: r.dir, depth: r.depth, steps: r.steps}
			inner.set(s.args[1 : i+1])
			inner.script(s.args[i+1], at)
			r.steps, r.failed = inner.steps, r.failed || inner.failed
			return
		}
	}
	r.steps = append(r.steps, s)
}

func (r *reader) typed(node syntax.Node) string {
	from, to := int(node.Pos().Offset()), min(int(node.End().Offset()), len(r.source))
	return r.source[min(from, to):to]
}

func (r *reader) set(args []string) {
	for i, arg := range args {
		switch {
		case arg == "pipefail" && i > 0:
			r.pipefail = strings.HasPrefix(args[i-1], "-")
		case isShortFlag(arg, "e"):
			r.errexit = true
		case strings.HasPrefix(arg, "+") && strings.Contains(arg, "e"):
			r.errexit = false
		}
	}
}

// resolve returns name as seen from where the command began.
func resolve(dir, name string) string {
	const longest = 1024
	switch {
	case len(dir)+len(name) > longest:
		return expansion
	case strings.Contains(name, expansion), len(name) > 2 && name[1] == ':':
		return name
	case path.IsAbs(name):
		return path.Clean(name)
	case strings.Contains(dir, expansion): // which ".." must not cancel
		return dir + "/" + name
	}
	return path.Join(dir, name)
}
