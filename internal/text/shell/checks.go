package shell

import (
	"slices"
	"strings"
)

// A Check is a run of tests, a build, a linter or a type checker.
type Check struct {
	Text string // as typed, without cd, redirections and pipes
	Key  string // equal for runs of the same check in the same folder, and never equal to a Tool
	Tool string // equal for other forms of the check, such as "npm test" and "bun test src"
}

// Checks returns the checks in a command, in order. It leaves out those that run
// while the work is stashed, since they say nothing about the work.
func Checks(command string) []Check {
	steps, _ := parse(command)
	var checks []Check
	for _, s := range steps {
		t, ok := toolOf(s.args)
		if !ok || s.stashed {
			continue
		}
		identity := slices.DeleteFunc(slices.Clone(s.args[1:]), func(arg string) bool {
			return among(arg, "run -- -v -vv -q --verbose --quiet --silent --no-color -count=1")
		})
		checks = append(checks, Check{
			Text: s.text,
			Key:  s.dir + "\n" + s.program() + " " + strings.Join(identity, " "),
			Tool: t.family + " " + string(t.job),
		})
	}
	return checks
}

type job string

const (
	tests   job = "test"
	build   job = "build"
	lint    job = "lint"
	types   job = "types"
	format  job = "format"
	several job = "check"
)

type tool struct {
	family string
	job    job
	quiet  bool // it may print nothing when it succeeds
}

// tools are named by their program, or their program and first operand.
var tools = func() map[string]tool {
	all := map[string]tool{}
	add := func(family string, j job, names string) {
		for name := range strings.SplitSeq(names, ", ") {
			name, quiet := strings.CutSuffix(name, " (quiet)")
			all[name] = tool{family: family, job: j, quiet: quiet}
		}
	}
	add("go", tests, "go test, gotestsum, ginkgo")
	add("go", build, "go build (quiet)")
	add("go", types, "go vet (quiet)")
	add("go", lint, "golangci-lint run (quiet), staticcheck (quiet)")
	add("js", tests, "jest, vitest, mocha, ava, playwright test, cypress run, deno test, ng test, node --test, tsx --test")
	add("js", build, "vite build, next build, nuxt build, astro build, ng build, nest build (quiet), webpack, tsup")
	add("js", types, "tsc (quiet), tsgo (quiet), vue-tsc (quiet), svelte-check, deno check, astro check")
	add("js", lint, "eslint (quiet), biome check, biome lint, biome ci, oxlint, next lint, deno lint, stylelint (quiet)")
	add("js", format, "prettier --check, prettier -c")
	add("python", tests, "pytest, unittest, tox, nox, manage.py test")
	add("python", types, "mypy, pyright, basedpyright, ty check")
	add("python", lint, "ruff check, flake8 (quiet), pylint")
	add("python", format, "ruff --check, black --check")
	add("rust", tests, "cargo test, cargo nextest")
	add("rust", build, "cargo build, cargo check")
	add("rust", lint, "cargo clippy")
	add("rust", format, "cargo --check (quiet)")
	add("dotnet", tests, "dotnet test")
	add("dotnet", build, "dotnet build, msbuild")
	add("ruby", tests, "rspec, rails test")
	add("ruby", lint, "rubocop")
	add("php", tests, "phpunit, pest, artisan test")
	add("php", types, "phpstan, psalm")
	add("swift", tests, "swift test")
	add("swift", build, "swift build")
	add("swift", lint, "swiftlint")
	add("c", tests, "ctest, meson test")
	add("c", build, "cmake --build, ninja, meson compile")
	add("dart", tests, "dart test, flutter test")
	add("dart", lint, "dart analyze, flutter analyze")
	add("elixir", tests, "mix test")
	add("elixir", build, "mix compile")
	add("zig", build, "zig build (quiet)")
	add("shell", tests, "bats")
	add("shell", lint, "shellcheck (quiet)")
	add("markdown", lint, "markdownlint (quiet), markdownlint-cli2")
	add("pre-commit", several, "pre-commit run")
	return all
}()

// taskRunners run tasks that a project defines, and are given with their family.
var taskRunners = map[string]string{
	"npm": "js", "pnpm": "js", "yarn": "js", "bun": "js", "turbo": "js", "nx": "js", "lerna": "js", "deno": "js",
	"make": "task", "gmake": "task", "just": "task", "task": "task", "mise": "task", "mage": "task", "bazel": "task",
	"gradle": "jvm", "gradlew": "jvm", "mvn": "jvm", "mvnw": "jvm", "sbt": "jvm",
	"rake": "ruby", "composer": "php", "xcodebuild": "swift",
}

const (
	scopeFlags  = "--filter -F --workspace -w --prefix --cwd --dir -C -pl -p --package --project"
	runnerFlags = scopeFlags + " -f -x -scheme -project -workspace -destination -configuration -sdk -derivedDataPath"
)

func toolOf(args []string) (tool, bool) {
	if len(args) == 0 || hasFlag(args, "--help -h --version --list -list --listTests --collect-only --dry-run --init --showConfig --watch") {
		return tool{}, false
	}
	if among(programName(args[0]), "python python3 php sh bash") && len(args) > 1 {
		args = args[1:]
	}
	program, _, _ := strings.Cut(programName(args[0]), "@")
	const mostArgs = 100
	args = args[1:min(len(args), mostArgs)]
	if t, ok := tools[program]; ok {
		return t, true
	}
	// The word that names the tool is the first operand or a flag.
	rest := skipFlags(args, scopeFlags)
	if len(rest) > 1 && strings.HasPrefix(rest[0], "+") { // cargo +nightly
		rest = rest[1:]
	}
	for i, arg := range args {
		if t, ok := tools[program+" "+arg]; ok && (isFlag(arg) || i == len(args)-len(rest)) {
			return t, true
		}
	}
	if family, ok := taskRunners[program]; ok {
		return taskOf(program, family, args)
	}
	if name, ok := strings.CutSuffix(program, ".sh"); ok {
		name = strings.TrimLeft(strings.TrimPrefix(name, "run"), "-_")
		return tool{family: "task", job: jobs[name]}, jobs[name] != ""
	}
	return tool{}, false
}

var jobs = map[string]job{
	"test": tests, "tests": tests, "spec": tests, "e2e": tests,
	"build": build, "compile": build, "assemble": build,
	"lint": lint, "clippy": lint, "vet": types, "typecheck": types, "tsc": types, "types": types,
	"check": several, "verify": several, "validate": several, "ci": several,
}

func taskOf(runner, family string, args []string) (tool, bool) {
	valued := runnerFlags
	if runner == "pnpm" { // its -w takes no value
		valued = "--filter -F --dir -C"
	}
	words := operands(args, valued)
	if len(words) > 2 && words[0] == "workspace" {
		words = words[2:]
	}
	named := len(words) > 0 && among(words[0], "run run-script run-many affected task exec")
	if named {
		words = words[1:]
	}
	if len(words) == 0 {
		return tool{family: family, job: build}, among(runner, "make gmake xcodebuild")
	}
	if words[0] == "ci" && !named && family == "js" { // it installs packages
		return tool{}, false
	}
	for i, word := range words {
		j := jobOfTask(word)
		if family == "jvm" && among(word, "package install") {
			j = build
		}
		if j != "" {
			return tool{family: family, job: j, quiet: j != tests}, true
		}
		if i == 0 && family == "js" { // a package's program, as in "pnpm vitest"
			return toolOf(args[slices.Index(args, word):])
		}
		isSetting := strings.Contains(word, "=") || strings.Trim(word, "0123456789") == ""
		if !isSetting && !among(word, "clean fmt format generate") {
			break
		}
	}
	return tool{}, false
}

// jobOfTask tells what a task does from a name such as test:unit or :app:assembleDebug.
func jobOfTask(name string) job {
	if strings.ContainsAny(name, "/.=") {
		return ""
	}
	var spaced strings.Builder
	for _, r := range name {
		if r >= 'A' && r <= 'Z' {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
	}
	words := strings.FieldsFunc(strings.ToLower(spaced.String()), func(r rune) bool { return strings.ContainsRune(" :-_", r) })
	switch {
	case hasFlag(words, "watch dev serve setup install clean seed up down"):
		return ""
	case hasFlag(words, "check") && hasFlag(words, "type types"):
		return types
	case hasFlag(words, "check") && hasFlag(words, "format fmt prettier"):
		return format
	}
	for _, word := range words {
		if j := jobs[word]; j != "" {
			return j
		}
	}
	return ""
}
