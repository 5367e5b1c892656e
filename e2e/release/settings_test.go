package release

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// A setting is a row of the table in a release's manual.
type setting struct {
	key, standard, values string
}

func (r release) settings(t *testing.T) (settings []setting) {
	for _, table := range r.find(t, ".md", `\| Key \| Default \| Values \|.*\n.*\n((?:\|.*\n)+)`) {
		for row := range strings.Lines(table[1]) {
			cells := strings.Split(row, "|")
			settings = append(settings, setting{strings.Trim(cells[1], " `"), strings.TrimSpace(cells[2]), cells[3]})
		}
	}
	if len(settings) == 0 {
		t.Fatal("the release's manual has no table of settings")
	}
	return settings
}

// literal matches a TOML value in the manual.
var literal = regexp.MustCompile(`"[^"]*"|\[\]|\b(true|false|\d+)\b`)

// accepts starts no daemon, which might act on a setting by downloading a model.
func (u *user) accepts(line string) bool {
	u.must(u.Configure(line))
	return u.Run("install", "--dry-run", "--no-service").Code == 0
}

func checkSettings(t *testing.T, old release) {
	before, now := old.newUser(t), newUser(t)
	if now.accepts("no_such_key = 1") {
		t.Fatal("an unknown key is accepted, so a lost one would not show")
	}
	was, is := facts{}, facts{}
	for _, s := range old.settings(t) {
		values := literal.FindAllString(s.standard+" "+s.values, -1)
		for _, value := range append(values, `"~/a"`, `["~/a"]`, `"http://127.0.0.1:1"`) {
			if line := s.key + " = " + value; before.accepts(line) {
				was[line], is[line] = true, now.accepts(line)
			}
		}
		if !was.hasPrefix(s.key + " = ") {
			t.Errorf("the release accepts none of the values tried for %s", s.key)
		}
	}
	wantFacts(t, was, is)
}

// No command prints the defaults. So today's programs must behave the same with
// no settings as with the released defaults written out.
func checkDefaults(t *testing.T, old release) {
	var written string
	for _, s := range old.settings(t) {
		if value := strings.Trim(s.standard, "`"); value != "" && literal.FindString(value) == value {
			written += s.key + " = " + value + "\n"
		}
	}
	with, without := newUser(t).behaviour(written), newUser(t).behaviour("")
	if with != without {
		t.Errorf("with no settings:\n%s\nwith the released defaults:\n%s\nwhich are:\n%s", without, with, written)
	}
	t.Log(with)
}

// behaviour describes what depends on the settings for saves, recall and embedding.
func (u *user) behaviour(settings string) string {
	u.must(u.Configure(settings))
	u.must(u.Start())
	u.teach()
	for i, topic := range []string{"retries", "billing", "latency", "storage", "upgrades", "licences"} {
		session := u.pastSession("ledger")
		u.must(session.Append(session.Exchange(taughtPrompt+" Think of "+topic, strings.Repeat(fmt.Sprintf("For %s, the invoice queue broker should be quokka %d. ", topic, i), 30))))
	}
	description := fmt.Sprintln("embedder:", u.json("sync")["semantic"] != nil)

	// Events go over RPC, where no deadline can cut them short.
	event := func(params object) object {
		params["agent"] = "claude"
		return u.call("hook/event", params)
	}
	for _, folder := range []string{"ledger", "elsewhere"} {
		context, _ := event(object{"event": "prompt", "session_id": folder, "cwd": u.folder(folder), "prompt": question})["context"].(string)
		description += fmt.Sprintf("recalled in %s: %d memories, %d bytes\n", folder, strings.Count(context, "\n["), len(context))
	}
	session := u.newSession("ledger")
	for i := 1; i <= 20; i++ {
		u.must(session.Append(session.Exchange(fmt.Sprint("Do step ", i), "Done.")))
		if event(object{"event": "stop", "session_id": session.ID, "cwd": session.Cwd, "transcript_path": session.Path})["save_request"] != nil {
			description += fmt.Sprintln("asked to save at message", i)
		}
	}
	return description
}
