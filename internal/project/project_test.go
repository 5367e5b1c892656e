package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"aforesaid/internal/base/disk"

	"github.com/bmatcuk/doublestar/v4"
)

// tree makes a user's home folder, with a name that is special in globs, and goes there.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	home := filepath.Join(disk.Resolve(t.TempDir()), "jo [1]")
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	must(t, os.Mkdir(home, 0o700))
	t.Chdir(home)
	for name, content := range files {
		put(t, name, content)
	}
	return home
}

func put(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o700))
	must(t, os.WriteFile(name, []byte(content), 0o600))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func find(t *testing.T, home, dir string) Location {
	t.Helper()
	p, err := Find(nil, filepath.Join(home, dir))
	must(t, err)
	return p
}

func git(t *testing.T, commands ...string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	for _, command := range commands {
		cmd := exec.CommandContext(t.Context(), "git", strings.Fields("-c user.name=t -c user.email=t@x.test -c protocol.file.allow=always "+command)...)
		cmd.Env = []string{"HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", command, err, out)
		}
	}
}

func TestRoots(t *testing.T) {
	home := tree(t, map[string]string{"plain/a/f": "", "marked/.aforesaid.toml": "project = 'm'", "box/.git": "gitdir: ./.bare\n"})
	git(t, "init app", "-C app commit --allow-empty -m x", "-C app worktree add ../wt", "-C app worktree add ../pruned",
		"clone app other/app", "init app/nested", "clone --bare app bare.git", "-C bare.git worktree add ../bare-wt",
		"clone --bare app box/.bare", "-C box worktree add one", "-C app submodule add ../other/app mod",
		"-C app/mod worktree add ../../mod-wt", "init .")
	must(t, os.RemoveAll("app/.git/worktrees/pruned"))
	must(t, os.Symlink("app", "link"))
	for dir, root := range map[string]string{
		"app": "app", "app/gone/x": "app", "wt/sub": "app", "pruned": "app", "link/gone": "app", "other/app": "other/app",
		"app/nested": "app/nested", "app/mod/x": "app/mod", "mod-wt": "app/mod", "bare-wt": "bare.git", "box/one": "box",
		"plain/a": "plain/a", "plain/a/f/x": "plain/a/f/x", "marked/x": "marked", "": "",
	} {
		if got := find(t, home, dir); got.Root != filepath.Join(home, root) {
			t.Errorf("%s: got %+v, want root %s", dir, got, root)
		}
	}
	for _, dir := range []string{"", "relative", `Q:\work\app`, filepath.Join(home, "a\x00b"), filepath.Join(home, strings.Repeat("x", 999))} {
		if got, err := Find(nil, dir); err != nil || got.Exists || got.Root != dir {
			t.Errorf("%q: got %+v, %v", dir, got, err)
		}
	}
}

func TestEachSubjectComesFromItsNearestMarker(t *testing.T) {
	home := tree(t, map[string]string{
		"a/.aforesaid.toml":       "workspace = 'w'\nproject = 'p'\nenabled = false\n[capture]\nignore_paths = ['**/x']",
		"a/.ai-memory.toml":       "broken",
		"a/rules/.aforesaid.toml": "[capture]",
		"a/named/.ai-memory.toml": "project = 'q'\nother = 1\n[briefing]\nx = 1",
		"a/on/.aforesaid.toml":    "enabled = true\nproject_strategy = 'basename'",
	})
	for dir, want := range map[string][]any{
		"a/sub": {"w", "p", true, 1}, "a/rules": {"w", "p", true, 0}, "a/named": {"", "q", true, 1}, "a/on/leaf": {"", "leaf", false, 1},
	} {
		if p := find(t, home, dir); !reflect.DeepEqual([]any{p.Workspace, p.Name, p.Disabled, len(p.Ignore)}, want) {
			t.Errorf("%s: got %+v, want %v", dir, p, want)
		}
	}
}

func TestAWorktreeFollowsItsMainCheckout(t *testing.T) {
	home := tree(t, map[string]string{
		".aforesaid.toml": "workspace = 'mine'\nenabled = true", "acme/.aforesaid.toml": "workspace = 'acme'\nenabled = false",
		"acme/app/.aforesaid.toml": "[capture]\nignore_paths = ['private']",
	})
	git(t, "init acme/app", "-C acme/app commit --allow-empty -m x", "-C acme/app worktree add ../../wt", "-C acme/app worktree add inner")
	for _, dir := range []string{"wt", "acme/app/inner"} {
		p := find(t, home, dir)
		if p.Workspace != "acme" || !p.Disabled || p.Ignores(nil, "", "private/x") == "" || p.Ignores(nil, "", "~/acme/app/private/x") == "" || Excluded(nil, []string{"~/acme"}, p) == "" {
			t.Errorf("%s: got %+v", dir, p)
		}
	}
}

func TestMarkersAsPeopleSaveThem(t *testing.T) {
	const clean = "project = \"café\" # it's \\ fine\n[capture]\nignore_paths = [\n\"private/notes/**\",\n\"~/é\"]\n"
	home := tree(t, map[string]string{"a/.aforesaid.toml": clean})
	want := find(t, home, "a")
	wide := []byte{0xff, 0xfe}
	for _, r := range clean {
		wide = append(wide, byte(r), 0)
	}
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), string(wide), strings.ReplaceAll(clean, "é", "\xe9"), strings.ReplaceAll(clean, "é", `\u00e9`),
		strings.ReplaceAll(clean, "/", `\`), strings.ReplaceAll(clean, "/", `\\`), strings.NewReplacer("/", `\`, `"`, "'").Replace(clean),
		strings.Replace(clean, `~/é`, ` ~\é\`, 1), strings.Replace(clean, "private", "./private", 1),
	} {
		put(t, "a/.aforesaid.toml", text)
		if got := find(t, home, "a"); !reflect.DeepEqual(got, want) || got.Name != "café" || len(got.Ignore) != 2 {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestNoBreakSpacesReadAsSpaces(t *testing.T) {
	p := find(t, tree(t, map[string]string{markerName: "project = 'a\u00a0b'\n[capture]\nignore_paths = ['my\u00a0notes']"}), "")
	if p.Name != "a b" || p.Ignores(nil, "", "my notes/x") == "" {
		t.Errorf("got %+v", p)
	}
}

func TestAccentsMatchWhetherComposedOrNot(t *testing.T) {
	forms := []string{"caf\u00e9", "cafe\u0301"}
	for i, typed := range forms {
		home := tree(t, map[string]string{markerName: "project = '" + typed + "'\n[capture]\nignore_paths = ['" + typed + "']"})
		p := find(t, home, forms[1-i])
		if p.Name != forms[0] || !ignoresCall(t, p, home, nil, "cat "+forms[1-i]+"/a") || Excluded(nil, []string{"~/" + typed}, p) == "" {
			t.Errorf("typed as %+q: %+v", typed, p)
		}
	}
}

func TestMistakesNameFileLineAndFix(t *testing.T) {
	home := tree(t, nil)
	for _, c := range []struct {
		text, fix string
		line      int
	}{
		{"enable = false", "did you mean enabled?", 2},
		{"enabled = 'false'", "without quotes", 2},
		{"project = billing", "key = value", 2},
		{"project = ''", "a name", 2},
		{"project\u00a0= 'a'", "no-break space", 2},
		{"project_strategy = 'x'", "basename", 2},
		{"ignore_paths = ['a']", "[capture]", 2},
		{"capture = false", "enabled = false", 2},
		{"[capture]\nenabled = false", "above [capture]", 3},
		{"[capture]\nignore_path = ['a']", "did you mean ignore_paths?", 3},
		{"[capture]\nignore_paths = 'a'", "a list", 3},
		{"[capture]\nignore_paths = ['[a']", "close it", 3},
		{"[capture]\nignore_paths = ['!a']", "exception", 3},
		{"[capture]\nignore_paths = [1]", "in quotes", 3},
		{strings.Repeat("#", maxMarkerBytes), "64 KiB", 0},
	} {
		put(t, "a/.aforesaid.toml", "\n"+c.text)
		p, err := Find(nil, filepath.Join(home, "a", "sub"))
		got, ok := errors.AsType[*MarkerError](err)
		if !ok || p.Root == "" || strings.Contains(got.Error(), ", line ") != (c.line > 0) || c.line > 0 && !strings.Contains(got.Error(), fmt.Sprintf(", line %d:", c.line)) || got.Unreadable || !strings.HasPrefix(got.Error(), filepath.Join(home, "a", markerName)) || !strings.Contains(got.Error(), c.fix) {
			t.Errorf("%.40q: got %#v", c.text, err)
		}
	}
}

func TestAFolderThatMayNotBeRead(t *testing.T) {
	home := tree(t, map[string]string{"a/f": ""})
	must(t, os.Chmod("a", 0))
	defer func() { must(t, os.Chmod("a", 0o700)) }()
	if _, err := os.Stat("a/f"); !errors.Is(err, fs.ErrPermission) {
		t.Skip("this user can read every folder")
	}
	_, err := Find(nil, filepath.Join(home, "a", "sub"))
	if got, ok := errors.AsType[*MarkerError](err); !ok || !got.Unreadable || !strings.Contains(got.Error(), "macOS") {
		t.Errorf("got %v", err)
	}
}

func TestIgnoredPathsAndCalls(t *testing.T) {
	home := tree(t, map[string]string{
		"a/.aforesaid.toml": "[capture]\nignore_paths = ['private/**', '**/*.pem', '~/my notes', 'app/[id]', 'src/hidden', 'vault', '/top']",
		"a/private/x":       "", "a/src/main.go": "", "a/top": "", "elsewhere/x": "",
	})
	must(t, os.Symlink("private", "a/link"))
	must(t, os.Symlink("../elsewhere", "a/vault"))
	p := find(t, home, "a")
	for path, want := range map[string]bool{
		"private": true, `private\x`: true, "src/../private/new": true, "link/new": true, "../elsewhere/x": true, "~/my notes/a/b": true,
		"b/c.pem": true, "app/[id]/page": true, "top": true, filepath.Join(home, "a/private/x"): true,
		"privateer": false, "src/private/x": false, "private/../src": false, "../c.pem": false, ".": false, "": false,
	} {
		if rule := p.Ignores(nil, p.Dir, path); (rule != "") != want || ignoresCall(t, p, p.Dir, []string{path}, "") != want {
			t.Errorf("%s: got rule %q", path, rule)
		}
	}
	for want, inputs := range map[bool][]string{
		true: {
			"cat private/x", `cat "private"/x`, "tool --file=private/x", "sort<private/x", "echo a >>private/y", "cd private && cat x", "cd src; cat hidden/x",
			"cat priv*/x", `cat ~/my\ notes/a`, `cat "$HOME/my notes/a"`, "cat ${HOME}/a/private/x", `bash -lc 'cd src && cat "hidden"'`, "git show HEAD:private/x",
			`python -c "open('private/x')"`, "curl -d @private/x", "echo $(cat link/x)", `type private\x`, "echo it's; cat private/x", "cat {src,private}/x",
			`{"command":"ls\ncat \"private/x\""}`, `{"a":1,"path":"~/my notes/a"}`, "cc -Iprivate/x", filepath.Join(home, "my notes", "a"),
		},
		false: {"", "go test ./...", "cat src/*.go", `git commit -m "make it private"`, "cat privateer.txt src/private.go", "curl https://x.test/private/x", "cd src && ls"},
	} {
		for _, input := range inputs {
			if ignoresCall(t, p, p.Dir, nil, input) != want {
				t.Errorf("%s: want %v", input, want)
			}
		}
	}
}

func TestExcluded(t *testing.T) {
	home := tree(t, map[string]string{"clients/acme/f": ""})
	must(t, os.Symlink("clients", "link"))
	p := find(t, home, "clients/acme/sub")
	for pattern, want := range map[string]bool{
		"~/clients": true, "~/clients/a*": true, "~/link/acme": true, "/**/acme": true, filepath.Join(home, "clients"): true, filepath.Join(home, "c*"): true,
		"~/client": false, "~/clients/acme/sub/deeper": false, "": false,
	} {
		if rule := Excluded(nil, []string{pattern}, p); (rule != "") != want || (p.With([]string{pattern}).Ignores(nil, "", "f") != "") != want {
			t.Errorf("%s: got %q", pattern, rule)
		}
	}
}

func FuzzMarker(f *testing.F) {
	f.Add([]byte("project = 'a'\nenabled = false\n[capture]\nignore_paths = [\"a\\**\", '~/{b,c}/[d]']"), `cd "a b" && cat x\ y`)
	f.Add([]byte("\xff\xfe[\x00c\x00"), "'")
	path := filepath.Join(f.TempDir(), markerName)
	f.Fuzz(func(t *testing.T, raw []byte, input string) {
		m, err := parseMarker(path, raw)
		if err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Errorf("the error names no file: %v", err)
		}
		for _, glob := range m.ignore {
			if !isAbs(glob) {
				t.Errorf("%q is not absolute", glob)
			}
			if !doublestar.ValidatePattern(glob) {
				t.Errorf("%q is not a glob", glob)
			}
		}
		// Without stars, no input lists large folders.
		ignoresCall(t, Location{Ignore: m.ignore}, "missing", nil, strings.ReplaceAll(input, "*", ""))
	})
}

func ignoresCall(t *testing.T, p Location, dir string, files []string, input string) bool {
	t.Helper()
	ignored, err := p.IgnoresCall(nil, dir, files, input)
	if err != nil {
		t.Fatal(err)
	}
	return ignored
}
