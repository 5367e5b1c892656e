package shell

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const (
	goPass = "ok  \tshop/cart\t0.012s"
	goFail = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: want 3\nFAIL\nFAIL\tshop/cart\t0.012s\nFAIL"
)

func TestRunnersBehindAPipe(t *testing.T) {
	for _, c := range []struct{ command, passed, failed string }{
		{"go test ./...", goPass, goFail},
		{"go vet ./...", "", "# shop\nvet: ./cart.go:3:2: undefined: tax"},
		{"golangci-lint run", "0 issues.", "2 issues:\n* errcheck: 2"},
		{"uv run pytest -q", "4 passed, 1 skipped in 0.21s", "1 failed, 3 passed in 0.21s"},
		{"python3 -m pytest", "==== 4 passed in 0.21s ====", "==== 3 passed, 1 error in 0.21s ===="},
		{"python -m unittest", "Ran 3 tests in 0.1s\n\nOK", "Ran 3 tests in 0.1s\n\nFAILED (errors=1)"},
		{"ruff check .", "All checks passed!", "Found 2 errors."},
		{"mypy src", "Success: no issues found in 3 source files", "Found 1 error in 1 file (checked 3 source files)"},
		{"npx jest", "Tests:       1 skipped, 5 passed, 6 total", "Test Suites: 1 failed, 1 passed, 2 total\nTests:       5 passed, 5 total"},
		{"pnpm vitest run", " \x1b[2m Tests \x1b[22m \x1b[32m5 passed\x1b[39m (5)", "  Tests  \x1b[31m1 failed\x1b[39m | 4 passed (5)"},
		{"npx mocha", "  5 passing (9ms)", "  4 passing (9ms)\n  1 failing"},
		{"bun test", "error: logged by a test\n 5 pass\n 0 fail", " 4 pass\n 1 fail"},
		{"node --test", "# pass 3\n# fail 0", "ℹ pass 2\nℹ fail 1"},
		{"npx playwright test", "  3 passed (4.1s)", "  1 failed\n  2 passed (4.1s)"},
		{"npx tsc --noEmit", "(Bash completed with no output)", "src/a.ts(3,1): error TS2304: Cannot find name 'x'."},
		{"npm run lint", "> shop@1.0.0 lint\n> eslint .", "✖ 2 problems (1 error, 1 warning)"},
		{"biome check", "Checked 9 files in 4ms. No fixes applied.", "Checked 9 files in 4ms. No fixes applied.\nFound 1 error."},
		{"prettier --check .", "All matched files use Prettier code style!", "[warn] Code style issues found in 2 files."},
		{"cargo test", "test result: ok. 3 passed; 0 failed; 0 ignored", "test result: FAILED. 2 passed; 1 failed; 0 ignored"},
		{"cargo +nightly clippy", "    Finished `dev` profile in 1s", "error: could not compile `shop`"},
		{"make -j 4 test", goPass, "make: *** [Makefile:3: test] Error 1"},
		{"./gradlew :app:testDebugUnitTest", "BUILD SUCCESSFUL in 3s", "BUILD FAILED in 3s"},
		{"mvn clean install", "[INFO] BUILD SUCCESS\n[INFO] Total time: 3 s", "[INFO] BUILD FAILURE"},
		{"dotnet test", "Passed!  - Failed: 0, Passed: 3", "Failed!  - Failed: 1, Passed: 2"},
		{"dotnet build", "Build succeeded.\n    0 Warning(s)\n    0 Error(s)", "Build FAILED."},
		{"bundle exec rspec", "3 examples, 0 failures", "3 examples, 1 failure"},
		{"vendor/bin/phpunit", "OK (3 tests, 5 assertions)", "FAILURES!\nTests: 3, Assertions: 5, Failures: 1."},
		{"swift test", "Executed 3 tests, with 0 failures (0 unexpected)", "Executed 3 tests, with 1 failure (0 unexpected)"},
		{"xcodebuild -scheme Shop build", "** BUILD SUCCEEDED **", "** BUILD FAILED **"},
		{"ctest", "100% tests passed, 0 tests failed out of 3", "67% tests passed, 1 tests failed out of 3"},
		{"mise run lint", "[lint:go] 0 issues.\nFinished in 1s", "[lint:go] ERROR task failed"},
		{"pnpm turbo run build", " Tasks:    2 successful, 2 total", "web:build: Failed to compile."},
	} {
		command := c.command + " 2>&1 | tail -20"
		for output, want := range map[string]Outcome{c.passed: Passed, c.failed: Failed, "something else": Unknown} {
			if got := Judge(command, output, false); got != want {
				t.Errorf("%s printed %q: got %d, want %d", command, output, got, want)
			}
		}
	}
}

func TestACleanExitIsDoubtedOnlyIfTheTotalsContradictIt(t *testing.T) {
	for output, want := range map[string]Outcome{
		" 8 pass\n 2 fail":                 Unknown,
		"1 failed\nretrying\n9 passed":     Passed,
		"error: logged by a test\nclosing": Passed,
	} {
		if got := Judge("npm test", output, false); got != want {
			t.Errorf("%q: got %d, want %d", output, got, want)
		}
	}
}

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		command, output string
		bad             bool
		want            Outcome
	}{
		{"go test ./...", "", false, Passed},
		{"go test ./...", "", true, Failed},
		{"set -o pipefail; go test | tail", "", false, Passed},
		{"set -e\ngo test\necho done", "", false, Passed},
		{"go test || true", goFail, false, Failed},
		{"go test; echo done", goFail + "\ndone", false, Failed},
		{"bash -lc 'cd shop && timeout 60 go test | tail'", goFail, false, Failed},
		{"for p in a b; do go test ./$p; done", goFail + "\n" + goPass, false, Failed},
		{"go test &", goPass, false, Unknown},
		{"go test >log 2>&1; tail log", goPass, false, Passed},
		{"go test >log 2>&1; tail log", goFail, false, Failed},
		{"go build >/dev/null 2>&1; true", "", false, Unknown},
		{`make test >log; echo "exit=$?"`, "exit=2", false, Failed},
		{`make test >log; echo "exit=$?"`, "exit=0", false, Passed},
		{`make test | tail; echo "exit=$?"`, "exit=0", false, Unknown},
		{`make test | tail; echo "exit=${PIPESTATUS[0]}"`, "exit=1", false, Failed},
		{"make test && echo fine || echo broken", "fine", false, Passed},
		{"make test | tail && echo fine", "fine", false, Unknown},
		{"go test ./... | head -2", goPass + "\n" + goPass, false, Unknown},
		{"go test ./... | head -20", goPass, false, Passed},
		{"go test ./... | grep ok", goPass, false, Unknown},
		{"go test ./... | grep -E 'ok|FAIL'", goPass, false, Passed},
		{"go test ./... | grep -v ^ok | head", "", false, Passed},
		{"go test ./... | grep FAIL", "Exit code 1", true, Unknown},
		{"go test -run None | tail", goPass + " [no tests to run]", false, Unknown},
		{"go test ./... | tail -99", goPass + "\n[…]", false, Unknown},
		{"go test ./... | cat", strings.Repeat(goPass+"\n", 9000) + "FAIL", false, Failed},
		{"go test | tail; pytest | tail", goPass + "\nsomething else", false, Unknown},
		{"go test && eslint . | tail -1", goPass + "\nsomething else", false, Unknown},
		{"go test | tail; git push", goPass + "\nfatal: no remote", true, Unknown},
		{"go test | tail; cat old.log", goPass + "\n" + goFail, false, Unknown},
		{"git stash; go test | tail; git stash pop", goFail, false, Unknown},
		{"go test | tail; git checkout .; go test | tail", goFail + "\n" + goPass, false, Unknown},
		{"pytest | tail", "bash: pytest: command not found", false, Failed},
		{"go vet | tail", "Command: go vet | tail\nOutput: (empty)\nError: (none)\nExit Code: 0", false, Passed},
		{"cat test.log | tail", goFail, false, Passed},
		{"gh run view 3 --log | grep FAIL", goFail, false, Passed},
		{"echo 'go test | tail'", goFail, false, Passed},
		{"git push | tail -1", "", false, Unknown},
		{"git push; git status", "fatal: no remote", false, Unknown},
		{"git push", "", true, Failed},
		{"go test 'cut", goPass, false, Unknown},
	} {
		if got := Judge(c.command, c.output, c.bad); got != c.want {
			t.Errorf("%s printed %.80q: got %d, want %d", c.command, c.output, got, c.want)
		}
	}
}

func TestChecks(t *testing.T) {
	for command, want := range map[string]string{
		"cd api && CI=1 go test ./... 2>&1 | tail":   "CI=1 go test ./...: go test; ",
		"go build ./... && go test -run 'A|B' ./...": "go build ./...: go build; go test -run 'A|B' ./...: go test; ",
		"npm test; bun test src":                     "npm test: js test; bun test src: js test; ",
		"pnpm --filter web type-check":               "pnpm --filter web type-check: js types; ",
		"npm ci; npm install jest; make clean":       "",
		"go test -h; npm run test:watch; test -f a":  "",
		"git stash && go test; git stash pop":        "",
		"cat <<EOF\ngo test\nEOF":                    "",
	} {
		got := ""
		for _, check := range Checks(command) {
			got += fmt.Sprintf("%s: %s; ", check.Text, check.Tool)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	key := func(command string) string { return Checks(command)[0].Key }
	if key("npm test") != key("timeout 9 npm run test | tail") || key("npm test") == key("cd web && npm test") {
		t.Error("a key must follow the check and its folder, and nothing else")
	}
}

func TestFailureLine(t *testing.T) {
	for output, want := range map[string]string{
		"Exit code 1\n" + goFail:                                  "--- FAIL: TestTotal (0.00s)",
		"error: logged by a test\n 1 fail":                        "1 fail",
		"[lint] \x1b[1ma.go:1:2: unused\x1b[0m\n[lint] 1 issues:": "a.go:1:2: unused",
		"Traceback (most recent call last):\n  x\nKeyError: 'a'":  "KeyError: 'a'",
		"Exit code 1\nno such branch":                             "no such branch",
		"one\nyarn-error.log":                                     "",
	} {
		if got := FailureLine(output); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestFiles(t *testing.T) {
	for command, want := range map[string]string{
		`cat a.go "b c.go" | head -n 5`:                    "[a.go b c.go] []",
		"(cd web && sed -n 1,5p ../a.go); nl -ba b.go":     "[a.go b.go] []",
		"cd web; sed -i '' -e s/a/b/ a.ts":                 "[] [web/a.ts]",
		"cat >a.md <<EOF\ncat b.md\nEOF":                   "[] [a.md]",
		"sort <a.txt 2>/dev/null | tee -a b.txt >&2":       "[a.txt] [b.txt]",
		"rg -n -g '*.go' a.b src main.go; grep -A 3 x.y .": "[main.go] []",
		"cp a.go lib/; mv b.go c.go; cp -r d.e f.g":        "[a.go] [lib/a.go c.go b.go]",
		"cat *.go $F ~/a {a,b}.go; cd $D; cat ../a /b":     "[/b] []",
		`cat 'app/[id]/page.tsx'`:                          "[app/[id]/page.tsx] []",
	} {
		if got := fmt.Sprint(Files(command)); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestOnlyLooks(t *testing.T) {
	for want, commands := range map[bool][]string{
		true:  {"cd a && ls 2>/dev/null | wc -l", "git -C a log -3", "git branch -a", "sed -n 1p a", "gh pr view 3", "find . | xargs grep x"},
		false: {"", "cat a >b", "sed -i s/a/b/ c", "git branch new", "git stash", "find . -delete", "echo $(rm a)", "ls | xargs rm", "ls '"},
	} {
		for _, command := range commands {
			if OnlyLooks(command) != want {
				t.Errorf("%q: want %t", command, want)
			}
		}
	}
}

func TestCommitsAndPullRequests(t *testing.T) {
	const url = "https://example.com/o/shop/pull/12"
	const output = "[main (root-commit) 1a2b3c4] Add a cart\n 1 file changed\n[detached HEAD 5d6e7f8] Round totals\n" + url
	for _, c := range [][2]any{
		{Commits("git add . && git commit -m x", output), []Commit{{"1a2b3c4", "Add a cart"}, {"5d6e7f8", "Round totals"}}},
		{Commits("cd /tmp/try && git init && git commit -m x", output), []Commit(nil)},
		{SwitchesBranch("git checkout -b tax"), true},
		{SwitchesBranch("git checkout -- cart.go"), false},
		{len(Commits("git commit -m \"$(cat <<'EOF'\nAdd a ca", output)), 2},
		{len(PullRequests("gh pr create --body \"$(cat <<'EOF'\nAdds a ca", output)), 1},
		{Commits("grep 'git commit' log", output), []Commit(nil)},
		{PullRequests("gh pr create --fill", output), []string{url}},
		{PullRequests("gh pr create", "a pull request already exists:\n"+url), []string(nil)},
		{PullRequests("gh pr view; echo gh pr create", output), []string(nil)},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
}

func FuzzAnyCommand(f *testing.F) {
	f.Add("cd a && go test ./... 2>&1 | grep -v x | head -3; echo $?", goFail)
	f.Add("sh -c 'pnpm -F a test >b' | >c; sed -i '' x d; git commit `cp e.f g/`", "[a 1234567] b")
	f.Fuzz(func(t *testing.T, command, output string) {
		if Judge(command, output, true) == Passed {
			t.Error("a command that exited badly passed")
		}
		read, written := Files(command)
		if strings.Contains(fmt.Sprint(read, written), expansion) || len(written) > 0 && OnlyLooks(command) {
			t.Errorf("read %q and wrote %q", read, written)
		}
		Judge(command, output, false)
		Checks(command)
		FailureLine(output)
		Commits(command, output)
		PullRequests(command, output)
	})
}
