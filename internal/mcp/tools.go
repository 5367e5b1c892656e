package mcp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/plain"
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
			"query":  text("Distinctive words, identifiers or error text. With a filter, omit it for the latest."),
			"scope":  choice("Default: all, with this project favoured.", "project", "all"),
			"kind":   choice("", kinds.All...),
			"file":   text("Only work that read or changed this path."),
			"entity": text("Only facts about this subject or object."),
			"k":      {Type: "integer", Description: fmt.Sprintf("Most results: default %d, up to %d.", defaultHits, maxHits), Minimum: new(1.0)},
			"rerank": {Type: "boolean", Description: "Reorder with a local model: slower."},
		}), handler(s, (*toolCall).recall))
	sdk.AddTool(mcpServer, tool("get", "Read a memory", true,
		"Read one memory in full, by the id that recall or a citation shows.",
		fields{"id": text(""), "page": {Type: "integer", Description: "For a long memory.", Minimum: new(1.0)}},
		"id"), handler(s, (*toolCall).get))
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

// recall takes only the fields of p that its schema has.
func (c *toolCall) recall(ctx context.Context, p rpc.SearchParams) (string, error) {
	caveat := c.awaitImport(ctx)
	k := min(cmp.Or(p.K, defaultHits), maxHits)
	if first, _, _ := strings.Cut(filepath.ToSlash(p.File), "/"); first == "." || first == ".." {
		p.File = filepath.Join(c.dir, p.File)
	}
	p.Cwd = c.dir
	p.K = k + 1 // one hit may be the caller's own turn
	found, err := rpc.MemorySearch.Call(ctx, c.client, p)
	if err != nil {
		return "", err
	}
	if found.Fallback != "" {
		caveat += "\nSearched by words alone: " + plain.Line(found.Fallback) + "."
	}
	if found.NotReranked != "" {
		caveat += "\nNot reranked: " + plain.Cut(plain.Line(found.NotReranked), 300) + "."
	}
	switch hits := slices.DeleteFunc(found.Hits, func(hit rpc.Hit) bool { return c.isOwnTurn(ctx, hit) }); {
	case len(hits) > 0:
		return listHits(hits[:min(k, len(hits))], c.session) + caveat, nil
	case p.Scope == "project" || p.Kind+p.File+p.Entity != "":
		return `No memory matches. Try fewer filters, or scope "all".` + caveat, nil
	}
	return "No memory matches. Try other words, such as a name or an error message." + caveat, nil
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
}

func (c *toolCall) get(ctx context.Context, in getInput) (string, error) {
	params := rpc.GetParams{ID: strings.Trim(in.ID, "[] \t\r\n")}
	memory, err := rpc.MemoryGet.Call(ctx, c.client, params)
	caveat := ""
	if control.HasCode(err, rpc.CodeNotFound) && c.status.Import.Active {
		caveat = c.awaitImport(ctx)
		memory, err = rpc.MemoryGet.Call(ctx, c.client, params)
	}
	if control.HasCode(err, rpc.CodeNotFound) {
		return "", refuse("No memory has the id %q. Use recall to find ids.%s", plain.Cut(params.ID, 80), caveat)
	}
	if err != nil {
		return "", err
	}
	return showPage(memory, c.session, max(in.Page, 1))
}

func (c *toolCall) remember(ctx context.Context, p rpc.RememberParams) (string, error) {
	p.Cwd = c.dir
	c.wrote = true
	p.Kind = vault.Proposed(strings.ToLower(strings.TrimSpace(p.Kind)))
	note, err := rpc.MemoryRemember.Call(ctx, c.client, p)
	if p.Kind == vault.Suggestion {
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
