package shell

import (
	"path"
	"slices"
	"strings"
)

// Files returns the files that a command plainly reads and writes, each once.
// Relative paths start from the folder in which the command began.
func Files(command string) (read, written []string) {
	steps, _ := parse(command)
	for _, s := range steps {
		in, out := filesOf(s)
		read, written = addPlain(read, in), addPlain(written, out)
	}
	return read, written
}

// Removed returns the files that a command plainly deletes, named as by Files.
func Removed(command string) (files []string) {
	steps, _ := parse(command)
	for _, s := range steps {
		if s.program() == "rm" {
			files = addPlain(files, resolveAll(s.dir, operands(s.args[1:], "")))
		}
	}
	return files
}

func addPlain(files, more []string) []string {
	const most = 100
	for _, file := range more {
		special := strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/proc/") || among(strings.ToLower(path.Base(file)), ". .. - / nul")
		if len(files) < most && !special && !strings.ContainsAny(file, expansion+"\n") && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

const searchFlags = "-e -f -A -B -C -m -g -t -T -M -d --regexp --file --glob --iglob --type --type-not --include --exclude --exclude-dir --max-count --context --sort"

// filesOf also returns names that hold expansions.
func filesOf(s *step) (read, written []string) {
	var in, out, args []string
	if len(s.args) > 0 {
		args = s.args[1:]
	}
	switch program := s.program(); {
	case among(program, "cat wc less more tac"):
		in = operands(args, "")
	case among(program, "head tail"):
		in = operands(args, "-n -c --lines --bytes")
	case among(program, "nl bat diff"):
		in = slices.DeleteFunc(operands(args, "-b -w -s -v -r -l -x -U -I"), mayBeFolder)
	case among(program, "tee touch"):
		out = operands(args, "-t -d -r")
	case program == "sed":
		// BSD's sed takes the suffix of -i as a word of its own.
		if i := slices.Index(args, "-i"); i >= 0 && i+1 < len(args) && (args[i+1] == "" || args[i+1] == ".bak") {
			args = slices.Delete(slices.Clone(args), i+1, i+2)
		}
		in = afterScript(args, "-e -f --expression --file")
		if editsInPlace(args) {
			in, out = nil, in
		}
	case program == "perl" && editsInPlace(args):
		out = afterScript(args, "-e")
	case searches(s) && !hasFlag(args, "--files"):
		in = slices.DeleteFunc(afterScript(args, searchFlags), mayBeFolder)
	case among(program, "cp mv"):
		in, out = copied(args)
		if program == "mv" {
			in, out = nil, append(out, in...)
		}
	}
	return append(resolveAll(s.dir, in), s.inputs...), append(resolveAll(s.dir, out), s.outputs...)
}

func resolveAll(dir string, names []string) (resolved []string) {
	for _, name := range names {
		if name != "" && name != "-" {
			resolved = append(resolved, resolve(dir, name))
		}
	}
	return resolved
}

// mayBeFolder is true of every name without an extension.
func mayBeFolder(name string) bool {
	base := name[strings.LastIndexAny(name, `/\`)+1:]
	return strings.LastIndexByte(base, '.') < 1 || base == ".." || strings.HasSuffix(base, ".d")
}

func editsInPlace(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "--in-place") || isFlag(arg) && strings.HasPrefix(strings.TrimLeft(arg[1:], "0Enprsz"), "i")
	})
}

// afterScript returns the operands after a script or pattern, which a flag may give instead.
func afterScript(args []string, valued string) []string {
	words := operands(args, valued)
	if len(words) == 0 || hasFlag(args, "-e -f --expression --regexp --file") {
		return words
	}
	return words[1:]
}

func copied(args []string) (from, to []string) {
	words := operands(args, "")
	if len(words) < 2 || hasShortFlag(args, "rRat") {
		return nil, nil
	}
	target := words[len(words)-1]
	from = slices.DeleteFunc(words[:len(words)-1], mayBeFolder)
	switch {
	case strings.HasSuffix(target, "/") || target == "." || len(words) > 2:
		for _, file := range from {
			if !strings.Contains(file, expansion) {
				to = append(to, target+"/"+path.Base(file))
			}
		}
	case !mayBeFolder(target):
		to = []string{target}
	}
	return from, to
}
