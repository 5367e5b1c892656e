package release

import (
	"crypto/rand"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// misread writes a session that the first release gets wrong in three ways: it takes
// a piped failure for a success, a refusal for output, and misses a prompt on a joined line.
func (u *user) misread(folder, word string) *world.Transcript {
	s := u.pastSession(folder)
	u.must(s.Append(s.Prompt("Mend the "+word+" accrual."), s.Command("cat private/pay.txt", "zqignored"),
		s.Refusal("Bash", object{"command": "git push"}, "Never push on "+word+" days."),
		s.Command("go test ./... | tail", "--- FAIL: TestLeapYear (0.00s)\nFAIL"), strings.TrimSuffix(s.Reply("I changed it."), "\n"),
		s.Exchange("And the "+word+"joined report?", "It is the same.")))
	return s
}

// checkRereading has today's readers correct what the release stored, and change nothing else.
func checkRereading(t *testing.T, old release) {
	u := old.newUser(t)
	u.must(u.Configure("save_interval = 2\nexclude = ['~/excluded']\n"))
	for _, folder := range []string{"kept", "deleted", "forgotten", "partly", "paused", "excluded"} {
		u.write(folder+"/.aforesaid.toml", "[capture]\nignore_paths = ['private/**']\n")
	}
	u.must(u.Start())
	kept, deleted, forgotten := u.misread("kept", "zqkept"), u.misread("deleted", "zqdeleted"), u.misread("forgotten", "zqerased")
	u.misread("partly", "zqpartly")
	u.misread("excluded", "zqexcluded")
	paused := u.newSession("paused")
	u.json("pause", "--session", paused.ID)
	u.say(paused, "zqpaused")
	u.json("sync")
	u.json("forget", "--session", forgotten.ID, "--yes")
	u.json("forget", u.found("zqpartly")[0], "--yes")
	note := u.json("remember", "The zqnote stays.")["path"].(string)
	noteText, ids, pauses := u.read(strings.TrimPrefix(note, u.UserHome)), u.found("accrual"), u.json("status")["pauses"]
	u.must(u.Stop())

	// What the rules kept out stays out when they are gone.
	u.must(u.Configure("save_interval = 2\n"))
	u.must(os.Remove(u.path("kept/.aforesaid.toml")))
	u.must(os.Remove(deleted.Path))
	u.Binaries = u.today
	u.must(u.Start())
	u.json("sync")
	for folder, word := range map[string]string{"kept": "zqkept", "deleted": "zqdeleted"} {
		u.Dir = u.path(folder)
		u.eventually("the handoff of "+folder+" is corrected", func() bool {
			handoff := u.run("handoff")
			return strings.Contains(handoff, "Failing: `go test ./...`") && strings.Contains(handoff, "Constraints: Never push on "+word)
		})
	}
	u.json("sync")
	if len(u.found("zqkeptjoined")) != 1 {
		t.Error("the prompt on the joined line is not found")
	}
	u.wantAbsent("zqignored", "zqerased", "zqpartly", "zqpaused", "zqexcluded")
	if now := u.found("accrual"); len(ids) != 2 || !slices.Equal(slices.Sorted(slices.Values(now)), slices.Sorted(slices.Values(ids))) {
		t.Errorf("the ids were %v, and are %v", ids, now)
	}
	if now := u.read(strings.TrimPrefix(note, u.UserHome)); now != noteText || len(u.found("zqnote")) != 1 {
		t.Errorf("the note is now:\n%s", now)
	}
	if now := u.json("status")["pauses"]; len(list(pauses)) != 1 || !reflect.DeepEqual(now, pauses) {
		t.Errorf("the pauses were %v, and are %v", pauses, now)
	}

	// The session now has two prompts, but only one counts towards a save.
	asksToSave := func() bool {
		result, err := world.Call(u.World, rpc.HookEvent, rpc.Event{
			ID: rand.Text(), Name: rpc.EventStop, Time: time.Now(), Agent: "claude", SessionID: kept.ID, TranscriptPath: kept.Path, Cwd: kept.Cwd,
		})
		u.must(err)
		return result.SaveRequest != ""
	}
	if asksToSave() {
		t.Error("reading again made a save fall due")
	}
	u.say(kept, "zqnext")
	if !asksToSave() {
		t.Error("the next prompt made no save fall due")
	}
}
