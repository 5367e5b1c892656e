package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/when"
	"aforesaid/internal/vault"
	"aforesaid/rpc"
)

const (
	defaultHits = 5
	maxHits     = 20
)

type fields = map[string]*jsonschema.Schema

// Every word here is in the model's context, in every session.
func (s *server) addTools(mcpServer *sdk.Server) {
	sdk.AddTool(mcpServer, tool("recall", "Search memory", true,
		"Search earlier sessions and notes. Returns dated excerpts, each with an id for get.",
		fields{
			"query":   text("Distinctive words, identifiers or error text. With a filter, omit it for the latest."),
			"scope":   choice("Default: all, with this project favoured.", "project", "all"),
			"kind":    choice("session lists whole sessions.", append([]string{sessionKind}, kinds.All...)...),
			"project": text(""),
			"agent":   text(""),
			"branch":  text("Whole name, or *part*."),
			"file":    text("Only work that read or changed this path."),
			"commit":  text("Only work that led to this hash."),
			"pr":      text("Or to this pull request."),
			"since":   text("2026-03-14 or 7d."),
			"until":   text(""),
			"entity":  text("Only facts about this subject or object."),
			"k":       {Type: "integer", Description: fmt.Sprintf("Most results: default %d, up to %d.", defaultHits, maxHits), Minimum: new(1.0)},
			"rerank":  {Type: "boolean", Description: "Reorder with a local model: slower."},
		}), handler(s, (*toolCall).recall))
	sdk.AddTool(mcpServer, tool("get", "Read a memory or session", true,
		"Read a memory or a whole session, by an id from recall or a citation. Prompts and answers come first.",
		fields{
			"id":   text(""),
			"page": {Type: "integer", Minimum: new(1.0)},
			"full": {Type: "boolean", Description: "Shorten nothing: many pages."},
		}, "id"), handler(s, (*toolCall).get))
	sdk.AddTool(mcpServer, tool("remember", "Save a note", false,
		"Save a lasting note for this project: a decision with its reason, a fact, a preference.",
		fields{
			"text":       text("Must make sense on its own."),
			"kind":       choice("Default: fact. A rule waits for the user.", "fact", "decision", "diary", "quote", "snippet", vault.Rule),
			"supersedes": text("Id of a note that this one replaces."),
			"subject":    text("With relation and object, lets recall find a fact by entity."),
			"relation":   text(""),
			"object":     text(""),
		}, "text"), handler(s, (*toolCall).remember))
	sdk.AddTool(mcpServer, tool("handoff", "Read or leave a handoff", false,
		"Read where work in this project was left. With text, leave a handoff for the next session instead.",
		fields{"text": text("Goal, state and next step.")}), handler(s, (*toolCall).handoff))
}

// tool describes a tool that at most adds to the memory: a superseded note stays readable.
func tool(name, title string, readOnly bool, description string, properties fields, required ...string) *sdk.Tool {
	return &sdk.Tool{
		Name: name, Title: title, Description: description,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly, IdempotentHint: readOnly, DestructiveHint: new(false), OpenWorldHint: new(false)},
		// A misspelt "text" would otherwise read a handoff in place of storing one.
		InputSchema: &jsonschema.Schema{Type: "object", Properties: properties, Required: required, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}},
	}
}

func text(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: description}
}

func choice(description string, values ...string) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string", Description: description}
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
	return schema
}

// sessionKind has recall list sessions in place of memories.
const sessionKind = "session"

// recallInput has only those fields of a search that its schema has. Its own replace the search's of the same name.
type recallInput struct {
	rpc.SearchParams
	PR    string `json:"pr"`
	Since string `json:"since"`
	Until string `json:"until"`
}

func (in recallInput) search(dir string) (p rpc.SearchParams, err error) {
	p = in.SearchParams
	p.Cwd, p.PullRequest = dir, in.PR
	p.File, p.Project = paths.Resolve(dir, p.File), paths.Resolve(dir, p.Project)
	if in.Since != "" {
		if p.Since, _, err = when.Parse(in.Since, time.Now()); err != nil {
			return p, refuse("since is %.40q; %v", in.Since, err)
		}
	}
	if in.Until != "" {
		if _, p.Until, err = when.Parse(in.Until, time.Now()); err != nil {
			return p, refuse("until is %.40q; %v", in.Until, err)
		}
	}
	return p, nil
}

func (c *toolCall) recall(ctx context.Context, in recallInput) (string, error) {
	p, err := in.search(c.dir)
	if err != nil {
		return "", err
	}
	caveat := c.awaitImport(ctx)
	if p.Kind == sessionKind {
		if text, err := c.recallSessions(ctx, p); text != "" || err != nil {
			return text + caveat, err
		}
		p.Kind = "" // the words are in no title, but may have been said, and each hit names its session
	}
	k := min(cmp.Or(p.K, defaultHits), maxHits)
	p.K = k + 1 // one hit may be the caller's own turn
	found, err := rpc.MemorySearch.Call(ctx, c.client, p)
	if err != nil {
		return "", err
	}
	if found.Fallback != "" {
		caveat += "\nSearched by words alone: " + plain.Line(found.Fallback) + "."
	}
	if found.NotReranked != "" {
		caveat += "\nNot reranked: " + plain.CutLine(found.NotReranked, 300) + "."
	}
	switch hits := slices.DeleteFunc(found.Hits, func(hit rpc.Hit) bool { return c.isOwnTurn(ctx, hit) }); {
	case len(hits) > 0:
		hits = hits[:min(k, len(hits))]
		if !slices.ContainsFunc(hits, func(hit rpc.Hit) bool { return !hit.Weak }) {
			caveat += "\nAll of these are weak matches, so the answer may not be in memory."
		}
		return ownoutput.Frame(listHits(hits, c.session)) + caveat, nil
	case p.Scope == "project" || p.Kind+p.Entity != "" || p.Filter() != rpc.Filter{}:
		return `No memory matches. Try fewer filters, or scope "all".` + caveat, nil
	}
	return "No memory matches. Try other words, such as a name or an error message." + caveat, nil
}

// recallSessions returns "" if there is a query that no session matches.
func (c *toolCall) recallSessions(ctx context.Context, p rpc.SearchParams) (string, error) {
	const defaultSessions = 12
	params := rpc.SessionListParams{Query: p.Query, Limit: min(cmp.Or(p.K, defaultSessions), maxHits)}.With(p.Filter())
	if p.Scope == "project" {
		params.Cwd = c.dir
	}
	list, err := rpc.SessionList.Call(ctx, c.client, params)
	if len(list.Sessions) == 0 {
		if p.Query == "" {
			return "No session matches. Try fewer filters, or an earlier since.", err
		}
		return "", err
	}
	text := ownoutput.Frame(listSessions(list.Sessions, c.session))
	if list.NextCursor != "" {
		text += "\nThere are older ones. Narrow the filters, or give until."
	}
	return text, err
}

// isOwnTurn reports whether a hit is the exchange that is asking, whose prompt
// tends to be the best match for the query.
func (c *toolCall) isOwnTurn(ctx context.Context, hit rpc.Hit) bool {
	const longestTurn = 12 * time.Hour
	if hit.Kind != kinds.Exchange || time.Since(hit.Time) > longestTurn {
		return false
	}
	memory, err := rpc.MemoryGet.Call(ctx, c.client, rpc.GetParams{ID: hit.ID})
	if err != nil || len(memory.Parts) == 0 {
		return false
	}
	// The call itself may not be on disk yet.
	last := memory.Parts[len(memory.Parts)-1]
	return ownoutput.IsOwnTool(last.Tool, "") && last.Outcome == "" || hit.SessionID == c.session && last.Role != "reply"
}

type getInput struct {
	ID   string `json:"id"`
	Page int    `json:"page"`
	Full bool   `json:"full"`
}

func (c *toolCall) get(ctx context.Context, in getInput) (string, error) {
	id := strings.TrimPrefix(strings.Trim(in.ID, "[] \t\r\n"), "session ")
	citation, text, err := c.read(ctx, id, in.Full)
	caveat := ""
	if control.HasCode(err, rpc.CodeNotFound) && c.status.Import.Active {
		caveat = c.awaitImport(ctx)
		citation, text, err = c.read(ctx, id, in.Full)
	}
	if control.HasCode(err, rpc.CodeNotFound) {
		return "", refuse("No memory or session has the id %q. Use recall to find ids.%s", plain.Cut(id, 80), caveat)
	}
	if err != nil {
		return "", err
	}
	return showPage(citation, text, max(in.Page, 1))
}

// read returns the memory with that id, or else the session.
func (c *toolCall) read(ctx context.Context, id string, full bool) (citation, text string, err error) {
	memory, err := rpc.MemoryGet.Call(ctx, c.client, rpc.GetParams{ID: id})
	if !control.HasCode(err, rpc.CodeNotFound) {
		return cite(memory.Hit, c.session), memoryText(memory, full), err
	}
	whole, err := control.WholeSession(ctx, c.client, rpc.TimelineParams{SessionID: id, Brief: true})
	return citeSession(whole.Session, c.session), sessionText(whole, full), err
}

func (c *toolCall) remember(ctx context.Context, p rpc.RememberParams) (string, error) {
	p.Cwd = c.dir
	c.wrote = true
	p.Kind = vault.Proposed(strings.ToLower(strings.TrimSpace(p.Kind)))
	note, err := rpc.MemoryRemember.Call(ctx, c.client, p)
	if cmp.Or(note.Kind, p.Kind) == vault.Suggestion {
		return fmt.Sprintf("Saved as the suggestion [%s]. It is no rule until the user accepts it, in `aforesaid rule suggest`.", note.ID), err
	}
	return fmt.Sprintf("Saved as [%s].", note.ID), err
}

func (c *toolCall) handoff(ctx context.Context, p rpc.HandoffPutParams) (string, error) {
	p.Cwd = c.dir
	if strings.TrimSpace(p.Text) != "" {
		c.wrote = true
		stored, err := rpc.HandoffPut.Call(ctx, c.client, p)
		return fmt.Sprintf("Saved as [%s]. The next session in this project starts with it.", stored.ID), err
	}
	caveat := c.awaitImport(ctx)
	handoff, err := rpc.HandoffGet.Call(ctx, c.client, rpc.HandoffParams{Cwd: c.dir, SessionID: c.session})
	if handoff.Text == "" {
		return "This project has no history yet. Use recall to search the others." + caveat, err
	}
	return ownoutput.Frame(handoff.Text) + caveat, err
}
