package service

import (
	"bytes"
	"encoding/xml"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/base/disk"
)

var awkward = []string{"plain", "Jo O'Neil & 50%", `a "b" \ $HOME ${X} %h`, "<é日本> {{Path}}; &amp;"}

func unitUnder(root, name string) unit {
	home := filepath.Join(root, name)
	return unit{
		Spec: Spec{Executable: filepath.Join(home, "bin", "aforesaid"), Home: filepath.Join(home, ".aforesaid")},
		name: "aforesaid", userHome: home,
	}
}

func defined(t *testing.T, m manager, u unit) string {
	t.Helper()
	text, err := define(m, u)
	if err != nil {
		t.Fatal(err)
	}
	if got := m.executable(text); got != u.Executable {
		t.Errorf("%s reads back %q, want %q", m.name(), got, u.Executable)
	}
	return text
}

func wantWords(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// splitUnitCommand follows systemd.service(5), and fails on what would expand.
func splitUnitCommand(t *testing.T, line string) (words []string) {
	var word []byte
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '%' || c == '$':
			if i++; i == len(line) || line[i] != c {
				t.Fatalf("systemd would expand a %c in %s", c, line)
			}
			word = append(word, c)
		case c == '\\':
			i++
			word = append(word, line[i])
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == ' ':
			words, word = append(words, string(word)), nil
		default:
			word = append(word, c)
		}
	}
	return append(words, string(word))
}

func TestSystemdUnit(t *testing.T) {
	if filepath.Separator != '/' {
		t.Skip("units hold Unix paths")
	}
	for _, name := range awkward {
		u := unitUnder("/users", name)
		keys, section := map[string]string{}, ""
		for line := range strings.SplitSeq(defined(t, systemd{}, u), "\n") {
			if strings.HasPrefix(line, "[") {
				section = line
			} else if key, value, ok := strings.Cut(line, "="); ok {
				keys[section+key] = value
			}
		}
		wantWords(t, []string{keys["[Unit]StartLimitIntervalSec"], keys["[Service]Restart"], keys["[Service]RestartSec"], keys["[Install]WantedBy"]},
			"0", "on-failure", "2", "default.target")
		words := splitUnitCommand(t, keys["[Service]ExecStart"])
		if strings.ContainsAny(words[0], `'"\`) {
			t.Errorf("systemd refuses the command %s", words[0])
		}
		if words[0] == "/bin/sh" {
			wantWords(t, words[1:3], "-c", `exec "$0" "$@"`)
			words = words[3:]
		}
		wantWords(t, words, u.Executable, "serve", "--managed", "--home", u.Home)
	}
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// value looks a key up in a property list's dict.
func (e element) value(key string) element {
	for i := 0; i+1 < len(e.Children); i += 2 {
		if e.Children[i].XMLName.Local == "key" && e.Children[i].Text == key {
			return e.Children[i+1]
		}
	}
	return element{}
}

func TestLaunchdAgent(t *testing.T) {
	for _, name := range awkward {
		u := unitUnder(t.TempDir(), name)
		var plist element
		if err := xml.Unmarshal([]byte(defined(t, launchd{}, u)), &plist); err != nil {
			t.Fatal(err)
		}
		agent := plist.Children[0]
		var words []string
		for _, word := range agent.value("ProgramArguments").Children {
			words = append(words, word.Text)
		}
		wantWords(t, words, u.Executable, "serve", "--managed", "--home", u.Home)
		wantWords(t, []string{agent.value("Label").Text, agent.value("RunAtLoad").XMLName.Local, agent.value("KeepAlive").value("SuccessfulExit").XMLName.Local},
			"aforesaid", "true", "false")
		wantWords(t, []string{agent.value("ProcessType").Text}, "Interactive")
	}
}

func TestWindowsTask(t *testing.T) {
	account, err := user.Current()
	if err != nil {
		t.Skip("no user to run the task as:", err)
	}
	for _, name := range awkward {
		u := unitUnder(t.TempDir(), strings.ReplaceAll(name, `"`, ""))
		file, err := encodeTask(defined(t, scheduler{}, u))
		if err != nil || !bytes.HasPrefix(file, []byte("\xff\xfe<\x00")) {
			t.Fatalf("the file is not UTF-16 with a mark: %v", err)
		}
		var task struct {
			At        string `xml:"Triggers>LogonTrigger>UserId"`
			As        string `xml:"Principals>Principal>UserId"`
			Level     string `xml:"Principals>Principal>RunLevel"`
			Limit     string `xml:"Settings>ExecutionTimeLimit"`
			Battery   string `xml:"Settings>StopIfGoingOnBatteries"`
			Command   string `xml:"Actions>Exec>Command"`
			Arguments string `xml:"Actions>Exec>Arguments"`
		}
		if err := xml.Unmarshal([]byte(strings.Replace(disk.Text(file), "UTF-16", "UTF-8", 1)), &task); err != nil {
			t.Fatal(err)
		}
		wantWords(t, []string{task.At, task.As, task.Level, task.Limit, task.Battery, task.Command},
			account.Username, account.Username, "LeastPrivilege", "PT0S", "false", `%SystemRoot%\System32\conhost.exe`)
		var words []string
		for _, word := range regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(task.Arguments, -1) {
			words = append(words, strings.Trim(word, `"`))
		}
		wantWords(t, words, "--headless", u.Executable, "serve", "--supervise", "--home", u.Home)
	}
	if got := quoteWindows(`D:\`); got != `"D:\\"` {
		t.Errorf("a drive's root is quoted as %s", got)
	}
}

func TestPathsThatNoDefinitionCanHold(t *testing.T) {
	for _, m := range []manager{systemd{}, launchd{}, scheduler{}} {
		relative := unitUnder(t.TempDir(), "jo")
		relative.Executable = "aforesaid"
		for _, u := range []unit{relative, unitUnder(t.TempDir(), "two\nlines"), unitUnder(t.TempDir(), "latin\xe9")} {
			if _, err := define(m, u); err == nil {
				t.Errorf("%s accepts %q", m.name(), u.Executable)
			}
		}
	}
}

// scratchUser gives the test a home folder that no manager serves.
func scratchUser(t *testing.T) Spec {
	u := unitUnder(t.TempDir(), "")
	for name, value := range map[string]string{"HOME": u.userHome, "USERPROFILE": u.userHome, "PATH": "", "XDG_RUNTIME_DIR": "", "DBUS_SESSION_BUS_ADDRESS": ""} {
		t.Setenv(name, value)
	}
	return u.Spec
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		t.Errorf("%s holds %v: %v", dir, entries, err)
	}
}

func TestEachHomeHasItsOwnName(t *testing.T) {
	home := scratchUser(t).Home
	name := func(home string) string {
		_, u, err := resolve(Spec{Home: home})
		if err != nil {
			t.Fatal(err)
		}
		return u.name
	}
	wantWords(t, []string{name(home), name(home + "/"), name(home + "2/")}, "aforesaid", "aforesaid", name(home+"2"))
	if other := name(home + "2"); !regexp.MustCompile(`^aforesaid-[0-9a-f]{8}$`).MatchString(other) || other == name(home+"3") {
		t.Errorf("another home is named %s", other)
	}
}

func TestWithNoManager(t *testing.T) {
	spec := scratchUser(t)
	for i, action := range []func(Spec) error{Install, Start, Stop, Restart} {
		if err := action(spec); !errors.Is(err, ErrNoManager) {
			t.Errorf("action %d: %v", i, err)
		}
	}
	path, text, err := Definition(spec)
	if err := errors.Join(err, Uninstall(spec)); err != nil {
		t.Fatal(err)
	}
	wantEmpty(t, os.Getenv("HOME"))

	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	if state, err := Status(spec); err != nil || state != (State{Installed: true, Definition: path, Executable: spec.Executable}) {
		t.Errorf("status: %+v, %v", state, err)
	}
	if err := Uninstall(spec); err != nil || disk.Exists(path) {
		t.Errorf("the definition was not removed: %v", err)
	}
}

func TestAFailedInstallLeavesThingsAsTheyWere(t *testing.T) {
	if _, err := os.Stat("/proc/self"); err != nil {
		t.Skip("only on Linux does the library follow HOME")
	}
	spec := scratchUser(t) // with no systemctl on its PATH
	spec.Executable = "/bin/sh"
	m, u, err := resolve(spec)
	if err != nil {
		t.Fatal(err)
	}
	if install(m, u) == nil {
		t.Fatal("installed with no systemctl")
	}
	wantEmpty(t, u.userHome)

	const before = "[Service]\nExecStart=/old/aforesaid\n"
	if err := errors.Join(os.MkdirAll(filepath.Dir(m.path(u)), 0o700), os.WriteFile(m.path(u), []byte(before), 0o600)); err != nil {
		t.Fatal(err)
	}
	err = install(m, u)
	if after, _ := os.ReadFile(m.path(u)); err == nil || string(after) != before {
		t.Errorf("after %v, the unit is %q", err, after)
	}
}

func TestRemoveKeepsALinkedFolder(t *testing.T) {
	home, dotfiles := t.TempDir(), t.TempDir()
	link := filepath.Join(home, ".config")
	if err := os.Symlink(dotfiles, link); err != nil {
		t.Skip(err)
	}
	if err := errors.Join(os.WriteFile(filepath.Join(link, "unit"), nil, 0o600), remove(filepath.Join(link, "unit"), home)); err != nil || !disk.Exists(link) {
		t.Errorf("the link did not survive: %v", err)
	}
	wantEmpty(t, dotfiles)
}
