package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// claudeMemory writes one of Claude Code's memory files for the project in dir.
func (u *user) claudeMemory(dir, name, text string) string {
	return u.write(filepath.Join(filepath.Dir(u.Transcript(world.Claude, "any", dir).Path), "memory", name), text)
}

func (u *user) briefSessionIn(dir string) *world.Transcript {
	tr := u.Transcript(world.Claude, dir, dir)
	u.must(tr.Append(tr.Exchange("Tidy the imports.", "Done.")))
	return tr
}

func TestClaudesMemoryFilesAreDocumentsOfTheirProject(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	billing, shop, secret := u.mcpProject("billing-api"), u.mcpProject("shop"), u.mcpProject("secret")
	transcript := u.briefSessionIn(billing).Path
	u.briefSessionIn(filepath.Join(shop, "web"))
	u.briefSessionIn(secret)
	u.write(filepath.Join(secret, ".aforesaid.toml"), "enabled = false\n")
	path := u.claudeMemory(billing, "MEMORY.md", "The pelican queue drains hourly. <private>walrus</private>")
	u.claudeMemory(shop, "topics/basket.md", "The narwhal cache is per user.")
	u.claudeMemory(secret, "MEMORY.md", "The ocelot plan.")
	u.claudeMemory(filepath.Join(u.UserHome, "unknown"), "MEMORY.md", "The wombat plan.")
	u.must(u.Start())
	u.sync()
	if doc := u.only("pelican"); doc.Kind != "document" || doc.Project != "billing-api" || u.only("narwhal").Project != "shop" {
		t.Errorf("got %+v and %+v", doc, u.only("narwhal"))
	}
	u.wantNoHits("walrus", "ocelot", "wombat")

	u.must(os.Remove(transcript))
	u.write(path, "The heron queue drains daily.")
	u.sync()
	u.wantNoHits("pelican")
	u.run(0, "forget", u.only("heron").ID, "--yes")
	u.write(path, "The heron queue drains weekly.")
	u.sync()
	u.wantNoHits("heron")

	call(u, rpc.CapturePause, rpc.PauseParams{Project: shop})
	later := time.Now().Add(time.Second)
	u.must(os.Chtimes(u.claudeMemory(shop, "paused.md", "The numbat plan."), later, later))
	u.sync()
	u.wantNoHits("numbat")
}

func TestClaudesMemoryIsRecalledOnlyToOtherAgentsWhileItExists(t *testing.T) {
	inTime(t, func(u *user) error {
		dir := u.mcpProject("billing")
		u.briefSessionIn(dir)
		path := u.claudeMemory(dir, "MEMORY.md", "The payout job deadlocks behind pgbouncer in transaction mode, so it connects to port 6543 directly.")
		u.sync()
		given := func(agent, session string) bool {
			answer := u.hook(agent, object{"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": dir, "prompt": "Why does the payout job deadlock behind pgbouncer?"})
			return strings.Contains(answer.Specific.Context, "6543")
		}
		if !given("codex", "one") {
			return errors.New("Codex was not given the file") //nolint:staticcheck // a name
		}
		if given("claude", "two") {
			t.Error("Claude Code was given its own file")
		}
		u.must(u.Stop())
		u.must(os.Remove(path))
		u.must(u.Start())
		u.sync()
		if u.only("pgbouncer"); given("codex", "three") {
			t.Error("a file that Claude Code has deleted was given")
		}
		return nil
	})
}
