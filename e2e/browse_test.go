package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func titles(hits ...rpc.Hit) (all []string) {
	for _, hit := range hits {
		all = append(all, hit.Title)
	}
	return all
}

func TestPagesHoldEverythingOnceWhileMoreArrives(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	add := func(n int) {
		tr := u.claude(fmt.Sprint("s", n))
		tr.Clock = tr.Clock.Add(time.Duration(n/2) * time.Hour) // in pairs, so that times tie
		u.must(tr.Append(tr.Prompt(fmt.Sprint("tune the walrus cache ", n)), tr.Edit(filepath.Join(u.project(), "cache.go"), "new")))
	}
	const stored = 70
	for n := range stored {
		add(n)
	}
	added := 100
	for name, page := range map[string]func(cursor string) ([]string, string){
		"search": func(cursor string) ([]string, string) {
			r := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "walrus", K: 31, Cursor: cursor})
			return titles(r.Hits...), r.NextCursor
		},
		"file": func(cursor string) ([]string, string) {
			r := call(u, rpc.MemoryByFile, rpc.FileParams{Path: "cache.go", Cwd: u.project(), Limit: 31, Cursor: cursor})
			return titles(r.Hits...), r.NextCursor
		},
		"sessions": func(cursor string) (all []string, _ string) {
			r := call(u, rpc.SessionList, rpc.SessionListParams{Limit: 31, Cursor: cursor})
			for _, s := range r.Sessions {
				all = append(all, s.Title)
			}
			return all, r.NextCursor
		},
	} {
		seen := map[string]int{}
		for cursor, more := "", true; more; more = cursor != "" {
			u.sync()
			var some []string
			some, cursor = page(cursor)
			for _, title := range some {
				seen[title]++
			}
			added += 2
			add(added)
		}
		for n := range stored {
			if count := seen[fmt.Sprint("tune the walrus cache ", n)]; count != 1 {
				t.Errorf("%s shows %d %d times", name, n, count)
			}
		}
	}
	if _, err := world.Call(u.World, rpc.MemorySearch, rpc.SearchParams{Query: "walrus", Cursor: "2"}); err == nil || !strings.Contains(err.Error(), "next_cursor") {
		t.Errorf("a made-up cursor: %v", err)
	}
}

func TestATimelineIsReadFromAnyMemoryInBothDirections(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("long")
	for n := range 9 {
		u.must(tr.Append(tr.Exchange(fmt.Sprint("step", n), "Done.")))
	}
	u.sync()
	read := func(p rpc.TimelineParams, want string) rpc.TimelineResult {
		t.Helper()
		p.SessionID, p.Limit = tr.ID, 3
		page, got := call(u, rpc.SessionTimeline, p), ""
		for _, m := range page.Memories {
			got += strings.TrimPrefix(m.Title, "step")
		}
		if got != want {
			t.Errorf("%+v gives %s, want %s", p, got, want)
		}
		return page
	}
	middle := read(rpc.TimelineParams{Around: u.search("step5")[0].ID}, "456")
	last := read(rpc.TimelineParams{Cursor: middle.NextCursor}, "78")
	first := read(rpc.TimelineParams{Cursor: read(rpc.TimelineParams{Cursor: middle.PreviousCursor}, "123").PreviousCursor}, "0")
	if last.NextCursor != "" || first.PreviousCursor != "" || first.Session.HumanMessages != 9 {
		t.Errorf("the ends: %+v, %+v", first, last)
	}
	if days := call(u, rpc.SessionActivity, rpc.ActivityParams{}).Days; !slices.Equal(days, []rpc.Activity{{Day: "2025-03-14", Agent: "claude", Exchanges: 9}}) {
		t.Errorf("activity: %+v", days)
	}
}

func TestAFilesHistorySpansWorktreesButNotNamesakes(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	main, tree, stranger := u.project(), u.project()+"-tree", u.project()+"-stranger"
	for path, text := range map[string]string{
		main + "/.git/HEAD": "ref: refs/heads/main\n", main + "/.git/worktrees/tree/commondir": "../..\n",
		tree + "/.git": "gitdir: " + main + "/.git/worktrees/tree\n", stranger + "/.git/HEAD": "ref: refs/heads/main\n",
	} {
		u.must(world.WriteFile(path, []byte(text)))
	}
	for i, c := range [][3]string{
		{"here", main, main + "/api/db.go"}, {"worktree", tree, tree + "/api/db.go"}, {"relative", main + "/api", "db.go"},
		{"namesake", main, main + "/web/db.go"}, {"stranger", stranger, stranger + "/api/db.go"},
	} {
		tr := u.Transcript(world.Claude, c[0], c[1])
		tr.Clock = tr.Clock.Add(time.Duration(i) * time.Hour)
		u.must(tr.Append(tr.Prompt(c[0]), tr.Edit(c[2], "new"), tr.Edit(c[2], "new")))
	}
	u.sync()
	if got := titles(call(u, rpc.MemoryByFile, rpc.FileParams{Path: main + "/api/db.go"}).Hits...); !slices.Equal(got, []string{"relative", "worktree", "here"}) {
		t.Errorf("history: %q", got)
	}
}

func TestAFinishedWordOutweighsItsContinuationsWhileTyping(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	for _, prompt := range []string{"the port is taken", "open a port", "which port", "close the port", "portal portrait portfolio"} {
		u.say(u.claude(prompt), prompt)
	}
	u.sync()
	hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "port", Typing: true}).Hits
	if len(hits) != 5 || strings.Contains(hits[0].Snippet, "portal") {
		t.Errorf("the hits are %+v", hits)
	}
}

func TestEveryStartOfAWordFindsItWhileTyping(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("typing")
	u.must(tr.Append(tr.Exchange("plan the migrations", "Planned."), tr.Exchange("![x](command:quit) <b>\x1b[31m", "``` \n[a](b)")))
	u.sync()
	for end := 2; end <= len("migrations"); end++ {
		if hits := call(u, rpc.MemorySearch, rpc.SearchParams{Query: "migrations"[:end], Typing: true}).Hits; len(hits) != 1 || len(hits[0].Highlights) == 0 {
			t.Errorf("%q finds %+v", "migrations"[:end], hits)
		}
	}
	page := call(u, rpc.MemoryGet, rpc.GetParams{ID: u.only("quit").ID, Markdown: true}).Markdown
	if !strings.HasPrefix(page, `# \!\[x\](command\:quit) \<b\>`) || !strings.Contains(page, "```text\n[a](b)\n```") || strings.Contains(page, "\x1b") {
		t.Errorf("the page is not inert:\n%s", page)
	}
}

func TestDiscoverDescribesWhatTheDaemonReallySends(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("described")
	u.must(tr.Append(tr.Exchange("index the walrus table", "Indexed."), tr.Edit("db.go", "new")))
	u.sync()
	id, e := u.only("walrus").ID, u.editor()
	type descriptor struct {
		Name     string
		Required bool
		Schema   *jsonschema.Schema
	}
	var doc struct {
		Methods []struct {
			Name, Summary string
			Params        []descriptor
			Result        *descriptor
		}
	}
	u.must(json.Unmarshal(e.call("rpc.discover", nil), &doc))
	samples := object{
		"query": "walrus", "id": id, "cwd": u.project(), "dir": u.project(), "project": "ledger", "prompt": "index the walrus table",
		"text": "Walruses are indexed.", "session_id": tr.ID, "event": "probe", "agent": "claude",
	}
	suggest := func(text string) object {
		return object{"id": call(u, rpc.MemoryRemember, rpc.RememberParams{Text: text, Cwd: u.project(), Kind: "suggestion"}).ID}
	}
	special := map[string]object{
		"rule/accept": suggest("Always lint first."), "rule/dismiss": suggest("Never squash."),
		"memory/forget": {"ids": []string{id}}, "project/move": {"name": "books"}, "memory/file": {"path": "db.go", "cwd": u.project()},
		"ingest/path": {"path": tr.Path}, "archive/export": {"path": u.UserHome + "/all.jsonl"}, "archive/import": {"path": u.UserHome + "/all.jsonl"},
		"archive/share": {"path": u.UserHome + "/ledger.jsonl", "share": object{"project": "ledger"}},
		"remote/add":    {"name": "home", "url": u.UserHome + "/carried", "confirm": true}, "remote/remove": {"name": "home"},
	}
	var described []string
	for _, method := range doc.Methods {
		if described = append(described, method.Name); method.Summary == "" {
			t.Errorf("%s has no summary", method.Name)
		}
		if method.Result == nil || method.Name == "daemon/stop" || method.Name == "database/recover" { // which needs damage
			continue
		}
		params := object{}
		for _, param := range method.Params {
			if value, ok := special[method.Name][param.Name]; ok {
				params[param.Name] = value
			} else if param.Required {
				params[param.Name] = samples[param.Name]
			}
		}
		var result any
		u.must(json.Unmarshal(e.call(method.Name, params), &result))
		forbidOtherFields(method.Result.Schema)
		schema, err := method.Result.Schema.Resolve(nil)
		u.must(err)
		if err := schema.Validate(result); err != nil {
			t.Errorf("%s: %v", method.Name, err)
		}
	}
	offered := call(u, rpc.Initialize, rpc.Empty{}).Capabilities
	if !slices.Equal(described, slices.Concat(offered.Methods, offered.Notifications)) {
		t.Errorf("described %q, offered %+v", described, offered)
	}
}

func forbidOtherFields(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Properties) > 0 {
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	forbidOtherFields(s.Items)
	for _, property := range s.Properties {
		forbidOtherFields(property)
	}
}
