package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

const ticketsAreSecret = `redact_patterns = ['ACME-\w+-\d+']`

// confideByHooks is confide for an agent that has no transcript.
func (u *user) confideByHooks(session, dir, tag string) (hidden, kept []string) {
	u.t.Helper()
	hide := func(text string) string { hidden = append(hidden, text); return text }
	keep := func(word string) string { kept = append(kept, "zq"+tag+word); return "zq" + tag + word }
	token := func(word string) string { return (tag + word + strings.Repeat("7Kp2Xw9R", 5))[:36] }
	base := object{"session_id": session, "cwd": dir, "transcript_path": nil}
	tool := func(id, event, name string, input object, fields object) {
		fields["hook_event_name"], fields["tool_use_id"], fields["tool_name"], fields["tool_input"] = event, id, name, input
		u.deliver("generic", base, fields)
	}
	u.deliver("generic", base, object{"hook_event_name": "UserPromptSubmit",
		"prompt": "Use ghp_" + hide(token("Gh")) + " for " + keep("push") + " <private>my " + hide("zq"+tag+"illness") + "</private>"})
	tool("1", "PostToolUse", "Bash", object{"command": "curl -H 'Authorization: Basic " + hide(token("Ba")) + "' " + keep("curl")},
		object{"tool_response": object{"stdout": strings.Repeat("log ", 480) + "ghp_" + token("Ed") + strings.Repeat(" log", 30)}})
	hide(token("Ed")[:len(tag)+3])
	tool("2", "PostToolUse", "mcp__db__login", object{"host": keep("host"), "password": hide(token("Pw")), "env": object{"API_SECRET": hide(token("En"))}}, object{})
	tool("3", "PreToolUse", "Read", object{"file_path": filepath.Join(dir, "private", hide("zq"+tag+"name")+" x.txt")}, object{})
	tool("4", "PostToolUseFailure", "Bash", object{"command": "cat private/plans"}, object{"error": hide("zq" + tag + "content")})
	tool("5", "PostToolUse", "Write", object{"file_path": "public/" + keep("page") + ".md", "content": hide("zq" + tag + "body")}, object{})
	u.deliver("generic", base, object{"hook_event_name": "Stop", "last_assistant_message": "Ticket " + hide("ACME-"+tag+"-4471") + " is about " + keep("ticket")})
	return hidden, kept
}

func (u *user) wantInNoFile(when string, texts []string) {
	u.t.Helper()
	for _, text := range texts {
		if paths, err := u.FilesContaining(text); err != nil || len(paths) > 0 {
			u.t.Errorf("%s, %q is in %v (%v)", when, text, paths, err)
		}
	}
}

func TestPayloadsMeetThePolicyLiveAndInTheSpool(t *testing.T) {
	u := newUser(t)
	open, off, excluded, paused := u.folder("open", true), u.folder("off", true), u.folder("clients/acme", true), u.folder("paused", true)
	u.write("open/.aforesaid.toml", "[capture]\nignore_paths = ['private/**']\n")
	u.write("off/.aforesaid.toml", "enabled = false\n")
	u.must(u.Configure("exclude = ['~/clients']\n" + ticketsAreSecret))
	u.must(u.Start())
	forgotten := u.generic("forgotten")
	forgotten.turn("zqregretted", "Noted.")
	call(u, rpc.MemoryForget, rpc.ForgetParams{SessionID: "forgotten", Confirm: true})
	call(u, rpc.CapturePause, rpc.PauseParams{Project: paused})
	call(u, rpc.CapturePause, rpc.PauseParams{SessionID: "quiet"})

	hidden, kept := []string{"zqregretted"}, []string{}
	plant := func(way string) {
		out, in := u.confideByHooks(way, open, way)
		hidden, kept = append(hidden, out...), append(kept, in...)
		for session, dir := range map[string]string{"off": off, "excluded": excluded, "paused": paused, "quiet": open, "forgotten": open} {
			_, in := u.confideByHooks(session, dir, way+session)
			hidden = append(hidden, in...)
		}
	}
	plant("live")
	u.must(u.Stop())
	plant("spool")
	u.wantInNoFile("with the daemon down", hidden)
	u.must(u.Start())
	call(u, rpc.CaptureResume, rpc.PauseParams{All: true})
	u.wantTotals(2, 2, 6)
	u.wantKept(kept...)

	// A turn that began in a pause stays out to its end.
	s := u.generic("straddling")
	call(u, rpc.CapturePause, rpc.PauseParams{})
	s.prompt("zqaside")
	call(u, rpc.CaptureResume, rpc.PauseParams{})
	s.ran("1", "grep zqaside", "zqaside")
	s.stop("About zqaside.")
	s.stop("More about zqaside.")

	// A hook cannot bring back a call of a forgotten exchange, nor a purge's waiting prompt.
	tr := u.claude("transcribed")
	prompt := tr.Prompt("Deploy it")
	called, result := ranLines(tr, "toolu_1", "deploy zqtarget", "done")
	u.must(tr.Append(exchanges(tr, 1, 1), prompt, called, result))
	u.sync()
	call(u, rpc.MemoryForget, rpc.ForgetParams{IDs: []string{u.only("zqtarget").ID}, Confirm: true})
	u.hooksOf(tr).ran("toolu_1", "deploy zqtarget", "done")
	// Nor can a transcript bring in a call that its hook left out, once the rule is gone.
	late := u.Transcript(world.Claude, "late", open)
	u.hooksOf(late).ran("toolu_2", "cat private/zqonceignored", "text")
	u.write("open/.aforesaid.toml", "")
	prompt = late.Prompt("Read the zqplans")
	called, result = ranLines(late, "toolu_2", "cat private/zqonceignored", "text")
	u.must(late.Append(prompt, called, result))
	u.exchangeWith("zqplans")
	u.wantNoTrace("zqtarget", "zqaside", "zqonceignored")
	s.prompt("zqwaiting")
	call(u, rpc.ProjectPurge, rpc.PurgeParams{Project: u.project(), Confirm: true})
	u.must(u.Stop())
	u.wantInNoFile("after a purge", []string{"zqwaiting"})
	u.must(u.Start())
	s.stop("About zqwaiting.")
	u.sync()
	u.wantInNoFile("in the end", append(hidden, "zqwaiting"))
}

func TestPayloadsHeldByABrokenMarkerCatchUp(t *testing.T) {
	u := withDaemon(t)
	u.must(u.Configure(ticketsAreSecret))
	dir := u.folder("held", true)
	u.write("held/.aforesaid.toml", "[capture\nignore_paths = ['private/**']\n")
	hidden, kept := u.confideByHooks("held", dir, "held")
	u.wantTotals(0, 0, 0)
	u.wantInNoFile("while it is held", hidden)
	if warnings := u.sync().Warnings; !strings.Contains(strings.Join(warnings, ""), ".aforesaid.toml") {
		t.Errorf("the warnings are %q", warnings)
	}
	u.write("held/.aforesaid.toml", "[capture]\nignore_paths = ['private/**']\n")
	u.eventually("it catches up unasked", func() bool { return u.counts().Spooled == 0 })
	u.wantTotals(1, 1, 3)
	u.wantInOrder(kept...)
	u.wantNoTrace(hidden...)
}

func TestTheStubKnowsOfAPauseHoweverItCameToCoverAFolder(t *testing.T) {
	for way, pause := range map[string]func(u *user, dir string){
		"moved": func(u *user, dir string) {
			before := u.folder("before", true)
			call(u, rpc.CapturePause, rpc.PauseParams{Project: before})
			call(u, rpc.ProjectMove, rpc.MoveParams{Project: before, To: dir, Confirm: true})
		},
		"imported": func(u *user, dir string) {
			other := withDaemon(u.t)
			call(other, rpc.CapturePause, rpc.PauseParams{Project: dir})
			u.imports(other.export())
		},
	} {
		t.Run(way, func(t *testing.T) {
			u := withDaemon(t)
			dir := u.folder("paused", true)
			pause(u, dir)
			u.must(u.Stop())
			prompt := object{"hook_event_name": "UserPromptSubmit", "session_id": "s"}
			u.deliver("generic", prompt, object{"cwd": dir, "prompt": "zqheldback"})
			u.deliver("generic", prompt, object{"cwd": u.folder("open", true), "prompt": "zqspooled"})
			u.wantInNoFile("with the daemon down", []string{"zqheldback"})
			if files, _ := u.FilesContaining("zqspooled"); len(files) == 0 {
				t.Error("a prompt in another project was not spooled")
			}
		})
	}
}
