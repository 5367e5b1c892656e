package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/text/ownoutput"
	"aforesaid/rpc"
)

// With a save due after every prompt, anything that mistakes the request or
// its answer for a prompt would loop.
func TestTheSaveRequestComesOnceAndItsReplyBecomesANote(t *testing.T) {
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			u := newUser(t)
			const (
				reason  = "Summarise the session for the logbook."
				summary = "Decided to quarantine the backfill until the migrations are in."
			)
			u.must(u.Configure(fmt.Sprintf("save_interval = 1\nsave_reason = %q\n", reason)))
			s := u.openTerminal(a)

			if requests := s.send("Prepare the migrations.", say("Shall I apply them?")); len(requests) != 1 {
				t.Errorf("a question was followed by %d more requests", len(requests)-1)
			}
			s.save(say("Nothing new to keep."))
			if a.name == claude.name && !s.shows("Stop hook says: "+ownoutput.SavePrefix) {
				t.Errorf("the request is not shown as an ordinary message:\n%s", s.screen())
			}
			// After a tool call, Gemini CLI forgets that the turn was blocked.
			last := s.save(a.shell("echo saved-$((6 * 7))"), say(summary))
			if last.count("saved-42") == 0 {
				t.Errorf("the tool did not run: %q", last.with("saved-"))
			}
			u.checkRecord("Apply migration")
			notes := u.search(rpc.SearchParams{Query: "quarantine backfill", Kind: "note"})
			if len(notes) != 1 || notes[0].Agent != a.name {
				t.Fatalf("want the reply as one note, got %+v", notes)
			}
			if file, err := os.ReadFile(notes[0].Path); !strings.Contains(string(file), summary) {
				t.Errorf("the note's file has %q: %v", file, err)
			}
			if last.count(reason) == 0 {
				t.Errorf("the request was %q", last.with(ownoutput.SavePrefix))
			}
			if paths := u.dataContaining(reason); !slices.Equal(paths, []string{filepath.Join(u.Home, "config.toml")}) {
				t.Errorf("the request's text is in %q", paths)
			}
		})
	}
}

// save sends a prompt, answers the save request that follows its reply, and
// returns the turn's last request.
func (s *terminal) save(answer ...reply) request {
	t := s.user.t
	t.Helper()
	var requests []request
	s.user.retry("the save request", func() bool {
		prompt := fmt.Sprintf("Apply migration %d.", s.prompts+1)
		requests = s.send(prompt, append([]reply{say(fmt.Sprintf("Applied number %d.", s.prompts+1))}, answer...)...)
		return len(requests) > 1
	})
	if len(requests) != 1+len(answer) {
		t.Fatalf("the turn took %d requests, want %d", len(requests), 1+len(answer))
	}
	// Each request repeats the conversation, and an agent may quote one block twice.
	for i := 1; i < len(requests); i++ {
		asked := requests[i].count(ownoutput.SavePrefix) > requests[i-1].count(ownoutput.SavePrefix)
		if asked != (i == 1) {
			t.Errorf("request %d brings a save request: %t; only request 2 should", i+1, asked)
		}
	}
	return requests[len(requests)-1]
}
