package hooks

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"aforesaid/rpc"
)

func decode(t *testing.T, name, input string, env ...string) rpc.Event {
	t.Helper()
	p, err := readPayload(strings.NewReader(input))
	if err != nil {
		t.Fatal(err)
	}
	return p.event(name, "claude", env)
}

func TestPayloadsAreDecodedLoosely(t *testing.T) {
	user := t.TempDir()
	const input = `{"session_id":"s","transcript_path":"~/a é.jsonl","cwd":"~","stop_hook_active":"true","prompt":7,"n":1e999}`
	want := rpc.Event{Name: rpc.EventStop, Agent: "claude", SessionID: "s", TranscriptPath: filepath.Join(user, "a é.jsonl"),
		Cwd: user, Continued: true, Settings: map[string]string{"save_mode": "off"}}
	wide := []byte{0xff, 0xfe}
	for _, r := range input {
		wide = append(wide, byte(r), 0)
	}
	for _, variant := range []string{input, "\ufeff" + input + "\r\njunk", string(wide), "\xff\xfe" + string(wide)} {
		if got := decode(t, rpc.EventStop, variant, "HOME="+user, "USERPROFILE="+user, "AFORESAID_SAVE_MODE=off"); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	}
	prompt := decode(t, rpc.EventPrompt, `{"prompt":"`+strings.Repeat("日", 200_000)+`"}`).Prompt
	if !utf8.ValidString(prompt) || len(prompt) != maxPromptBytes/3*3 {
		t.Errorf("the prompt was cut to %d bytes", len(prompt))
	}
}

func TestCwdFallbacks(t *testing.T) {
	env := []string{"DEVIN_PROJECT_DIR=/devin", "GEMINI_PROJECT_DIR=/gemini", "CLAUDE_PROJECT_DIR=/claude"}
	for _, c := range []struct {
		input     string
		variables int
		want      string
	}{
		{`{"cwd":"/gone","workspace_roots":["/root"]}`, 3, "/gone"},
		{`{"cwd":5,"workspace_roots":["","/first","/second"]}`, 3, "/first"},
		{`{"cwd":""}`, 3, "/claude"},
		{`{}`, 2, "/gemini"},
		{`{}`, 1, "/devin"},
		{`{}`, 0, "."},
	} {
		want, _ := filepath.Abs(c.want)
		if got := decode(t, rpc.EventStop, c.input, env[:c.variables]...).Cwd; got != want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

type panicking struct{}

func (panicking) Read([]byte) (int, error)  { panic("planted") }
func (panicking) Write([]byte) (int, error) { panic("planted") }

func TestRunSurvivesItsStreams(t *testing.T) {
	reader, writer := io.Pipe()
	defer reader.Close()
	var stdout bytes.Buffer
	for name, opts := range map[string]Options{
		"reading panics": {Stdin: panicking{}, Stdout: &stdout},
		"writing panics": {Args: []string{"--version"}, Stdout: panicking{}},
		"writing blocks": {Args: []string{"--version"}, Stdout: writer},
		"no streams":     {},
	} {
		if err := Run(t.Context(), opts); err == nil || stdout.Len() > 0 {
			t.Errorf("%s: %v, printed %q", name, err, &stdout)
		}
	}
}

func TestWithinLeavesBlockedWorkBehind(t *testing.T) {
	_, err := within(t.Context(), time.Now().Add(time.Millisecond), func(context.Context) (int, error) {
		<-t.Context().Done()
		return 0, nil
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
