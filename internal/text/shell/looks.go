package shell

import (
	"slices"
	"strings"
)

// OnlyLooks reports whether a command does nothing but read, list and print.
func OnlyLooks(command string) bool {
	steps, _ := parse(command)
	return len(steps) > 0 && !slices.ContainsFunc(steps, func(s *step) bool { return !looks(s) })
}

const lookingPrograms = "ls cat head tail grep egrep fgrep rg ag wc nl less more bat tac tree pwd cd pushd popd echo printf which whereis type file stat du df " +
	"diff cmp comm uniq cut tr column jq od xxd hexdump strings basename dirname realpath readlink date whoami uname id printenv env ps pgrep lsof " +
	"test [ true false : sleep read set seq md5sum shasum sha256sum journalctl"

func looks(s *step) bool {
	if slices.ContainsFunc(s.outputs, func(file string) bool { return !strings.HasPrefix(file, "/dev/") }) || len(s.args) == 0 {
		return false
	}
	args := s.args[1:]
	switch program := s.program(); program {
	case "sed", "yq":
		return !editsInPlace(args)
	case "awk":
		return !editsInPlace(args) && !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "system(") || strings.Contains(arg, `> "`) })
	case "sort":
		return !hasFlag(args, "-o --output")
	case "find", "fd":
		return !hasFlag(args, "-delete -exec -execdir -ok -fprint -x -X --exec --exec-batch")
	case "xargs":
		rest := skipFlags(args, "-I -n -P -L -d")
		return len(rest) == 0 || among(programName(rest[0]), lookingPrograms)
	case "command":
		return hasFlag(args, "-v -V")
	case "git":
		return gitLooks(gitVerb(s))
	case "gh", "glab":
		if len(args) > 0 && args[0] == "api" {
			return !hasFlag(args, "-X --method -f -F --field --raw-field --input")
		}
		return len(args) > 1 && (among(args[1], "view list status diff checks watch") || args[0] == "search")
	case "docker", "podman", "kubectl":
		words := operands(args, "-f -n -p")
		if len(words) > 1 && words[0] == "compose" {
			words = words[1:]
		}
		return len(words) > 0 && among(words[0], "logs ps images inspect get describe")
	default:
		return among(program, lookingPrograms) || len(args) == 1 && among(args[0], "--version --help")
	}
}

func gitLooks(verb string, args []string) bool {
	words := operands(args, "--contains --merged --no-merged --sort --format --points-at")
	switch verb {
	case "branch", "tag":
		return hasFlag(args, "-l --list") || len(words) == 0 && !hasFlag(args, "--unset-upstream --set-upstream-to")
	case "remote", "reflog":
		return len(words) == 0 || among(words[0], "show get-url")
	case "stash", "worktree", "submodule":
		return len(words) > 0 && among(words[0], "list show status")
	case "config":
		return hasFlag(args, "--get --get-all --get-regexp --list -l") || len(words) == 1 && !hasFlag(args, "--unset")
	}
	return among(verb, "status log diff show blame grep ls-files ls-tree ls-remote rev-parse rev-list cat-file describe shortlog merge-base show-ref for-each-ref diff-tree check-ignore")
}
