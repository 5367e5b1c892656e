package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unquote returns a word's value, with a mark wherever the shell would expand it.
func unquote(word *syntax.Word) string {
	var b strings.Builder
	writeParts(&b, word.Parts, false)
	return b.String()
}

func writeParts(b *strings.Builder, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if !quoted && (strings.ContainsAny(part.Value, "*?[{") || strings.HasPrefix(part.Value, "~")) {
				b.WriteString(expansion + " ")
			}
			writeUnescaped(b, part.Value, quoted)
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			writeParts(b, part.Parts, true)
		case *syntax.ParamExp:
			b.WriteString(parameter(part))
		default:
			b.WriteString(expansion)
		}
	}
}

func writeUnescaped(b *strings.Builder, text string, quoted bool) {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("\"\\$`", text[i+1]) >= 0) {
			i++
		}
		b.WriteByte(text[i])
	}
}

func parameter(p *syntax.ParamExp) string {
	index, _ := p.Index.(*syntax.Word)
	switch {
	case p.Param == nil:
		return expansion
	case p.Param.Value == "?":
		return lastStatus
	case p.Param.Value == "PIPESTATUS" && index != nil && index.Lit() == "0":
		return pipeStatus
	}
	return expansion + p.Param.Value
}

// among reports whether word is in a list that spaces separate.
func among(word, list string) bool {
	for entry := range strings.SplitSeq(list, " ") {
		if entry == word && word != "" {
			return true
		}
	}
	return false
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// isShortFlag reports whether arg is a group such as -rn with one of the letters.
func isShortFlag(arg, letters string) bool {
	return isFlag(arg) && arg[1] != '-' && strings.ContainsAny(arg, letters)
}

func hasShortFlag(args []string, letters string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return isShortFlag(arg, letters) })
}

// hasFlag reports whether args have one of the listed flags, with or without "=value".
func hasFlag(args []string, list string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return among(name, list)
	})
}

// skipFlags drops leading flags. Those listed in valued take the next word with them.
func skipFlags(args []string, valued string) []string {
	for len(args) > 0 && isFlag(args[0]) {
		if among(args[0], valued) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func operands(args []string, valued string) (found []string) {
	for args = skipFlags(args, valued); len(args) > 0; args = skipFlags(args[1:], valued) {
		found = append(found, args[0])
	}
	return found
}

// wrappers run the command that follows them. Each has its flags that take a value.
var wrappers = map[string]string{
	"env": "-u", "sudo": "-u -g", "time": "-f -o", "nice": "-n", "nohup": "", "exec": "", "stdbuf": "", "xvfb-run": "-s",
	"timeout": "-k -s", "gtimeout": "-k -s", "cross-env": "", "dotenv": "-e", "wsl": "-d -u --cd", "xcrun": "", "corepack": "",
	"npx": "-p --package", "bunx": "", "pnpx": "", "uvx": "--from --with", "npm exec": "", "pnpm exec": "", "pnpm dlx": "",
	"yarn exec": "", "yarn dlx": "", "bun x": "", "bundle exec": "", "poetry run": "", "pipenv run": "", "pdm run": "", "hatch run": "",
	"uv run":    "--with --extra --group --python -p --package --project --directory",
	"python -m": "", "python3 -m": "", "py -m": "", "go tool": "", "mise exec": "", "mise x": "",
	"rtk": "", "rtk proxy": "", "rtk err": "", "rtk test": "",
}

// unwrap returns the command that wrappers such as env, timeout and npx run.
func unwrap(args []string) []string {
	for len(args) > 1 {
		name, rest := programName(args[0]), args[1:]
		if _, ok := wrappers[name+" "+rest[0]]; ok {
			name, rest = name+" "+rest[0], rest[1:]
		}
		valued, ok := wrappers[name]
		if !ok {
			break
		}
		rest = skipFlags(rest, valued)
		if strings.HasSuffix(name, "timeout") && len(rest) > 0 {
			rest = rest[1:]
		}
		for len(rest) > 0 && (strings.Contains(rest[0], "=") || rest[0] == "--") {
			rest = rest[1:]
		}
		if len(rest) == 0 {
			break
		}
		args = rest
	}
	return args
}
