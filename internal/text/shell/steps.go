package shell

import (
	"slices"
	"strings"

	"aforesaid/internal/text/pattern"
)

// A Step is one simple command of a command line.
type Step struct {
	Text  string   // as typed, without redirections
	Words []string // as typed, with assignments and wrappers
	// Program is the one that the wrappers run.
	Program string
	// Looks is set if it changes nothing, and Verifies if it is a check other than a build.
	Looks, Verifies bool
	// Prepares is set if it changes the folder or the variables of the steps after it.
	Prepares bool
	// SetsUp is set if it says that it installs, builds, starts or creates something.
	SetsUp bool
	// Writes is set if it plainly writes to a file.
	Writes bool
	// Redirected is set if it reads or writes something that Text leaves out.
	Redirected bool
	// Input is the Text of the step whose output it reads.
	Input string
	// Destructive is set if it may lose data, reach past a safeguard, or run what cannot be seen.
	Destructive bool
}

// Steps returns the steps of a command in order, without those in substitutions.
// It returns none for a command that cannot be read.
func Steps(command string) (found []Step) {
	steps, _ := parse(command)
	// A step's text includes its substitutions, which come before it.
	hidesHarm := false
	for _, s := range steps {
		if hidesHarm = hidesHarm || destroys(s); s.captured {
			continue
		}
		for _, text := range s.declared {
			found = append(found, Step{Text: text, Words: strings.Fields(text), Program: "export", Prepares: true, Destructive: hidesHarm})
		}
		t, isCheck := toolOf(s.args)
		toFile := slices.ContainsFunc(s.outputs, func(file string) bool { return !strings.HasPrefix(file, "/dev/") })
		step := Step{
			Text: s.text, Words: s.typed, Program: s.program(), Verifies: isCheck && t.job != build, Destructive: hidesHarm,
			SetsUp:     isCheck && t.job == build || setsUp(s),
			Prepares:   among(s.program(), "cd pushd source . unset nvm"),
			Writes:     among(s.program(), "sed yq perl awk") && editsInPlace(s.args[1:]) || among(s.program(), "cat echo printf") && toFile,
			Redirected: toFile || s.fed || s.piped,
		}
		step.Looks = looks(s) && !step.Prepares || hasFlag(s.args, "--help --version --dry-run")
		if s.piped && len(found) > 0 {
			step.Input = found[len(found)-1].Text
		}
		found, hidesHarm = append(found, step), false
	}
	return found
}

// settingUp matches a word for such work, alone or in a name such as "db:migrate" or "start-db.sh".
var settingUp = pattern.Lazy(`(?i)(?:^|[^a-z])(?:install|ci|sync|add|get|download|fetch|pull|clone|submodule|tidy|vendor|restore|(?:re)?build|compile|configure|` +
	`generate|gen|codegen|up|start|serve|launch|init|setup|bootstrap|prepare|create|createdb|venv|migrate|login|activate|use|trust|allow)(?:$|[^a-z])`)

// setsUp goes by the program and its first operands, since later ones may be any text.
func setsUp(s *step) bool {
	const mostOperands = 3
	if len(s.args) == 0 {
		return false
	}
	named := operands(s.args[1:], "-C -f --file --filter --prefix --project")
	named = append([]string{s.program()}, named[:min(len(named), mostOperands)]...)
	return among(s.program(), "mkdir touch chmod ln cp") || among(s.program(), "docker podman") && slices.Contains(named, "run") ||
		slices.ContainsFunc(named, func(word string) bool { return !strings.Contains(word, " ") && settingUp().MatchString(word) })
}

// harmful matches a word that names harm, whichever program it is given to.
var harmful = pattern.Lazy(`(?i)(?:^|[^a-z])(?:rm|rmi|rmdir|del|delete|remove|unlink|shred|erase|wipe|purge|prune|drop(?:db|user)?|truncate|flush(?:all|db)?|destroy|reset(?:db)?|` +
	`[a-z]*clean(?:up)?|clear|discard|trash|fresh|undo|revert|rollback|downgrade|zero|unpublish|recreate|renew-anon-volumes|` +
	`uninstall|kill|pkill|killall|taskkill|force|overwrite|rimraf|rmtree|sudo|doas|mkfs|reboot|shutdown|insecure|no-verify|no-gpg-sign|` +
	`break-system-packages|accept-data-loss|auto-approve|hookspath|husky=0|lefthook=0|skip_hooks|reject_unauthorized|ssl_?verify|ssl_no_verify)(?:$|[^a-z])`)

var wordJoint = pattern.Lazy(`([a-z])([A-Z])`)

// NamesHarm reports whether text has a word such as "delete" or "force", also within a name such as "dbReset".
func NamesHarm(text string) bool {
	return harmful().MatchString(text) || harmful().MatchString(wordJoint().ReplaceAllString(text, "$1 $2"))
}

// destroys errs towards yes: a fix that is left out costs little.
func destroys(s *step) bool {
	if len(s.args) == 0 {
		return false
	}
	args := s.args[1:]

	switch verb, rest := gitVerb(s); {
	case NamesHarm(s.text), strings.HasPrefix(s.text, "SKIP="):
		return true
	case verb == "checkout":
		return hasShortFlag(args, "fB") || !hasFlag(rest, "-b") // a branch cannot be told from a file whose changes would be lost
	case verb == "push":
		return hasShortFlag(args, "fd") || hasFlag(rest, "--mirror") || slices.ContainsFunc(rest, func(arg string) bool { return strings.IndexAny(arg, "+:") == 0 })
	case verb != "":
		return !looks(s) && (among(verb, "restore stash rebase filter-branch filter-repo update-ref gc") ||
			hasFlag(rest, "--amend --abort --discard-changes") || hasShortFlag(rest, "fDMCn") || slices.Contains(rest, "-d"))
	}
	switch program := s.program(); {
	case among(program, "sh bash zsh python python3 node"):
		return s.piped
	case among(program, "chmod chown"):
		return hasShortFlag(args, "R") || slices.Contains(args, "777")
	case program == "cp":
		return !hasShortFlag(args, "n") && !hasFlag(args, "--no-clobber")
	case program == "ln":
		return hasShortFlag(args, "f")
	case program == "curl":
		return hasShortFlag(args, "k")
	default:
		return among(program, "dd mv eval fuser pg_restore") || hasFlag(args, "down publish deploy apply")
	}
}
