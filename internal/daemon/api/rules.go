package api

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"aforesaid/internal/memory"
	"aforesaid/internal/project/registry"
	"aforesaid/internal/recall/indexer"
	"aforesaid/internal/rules"
	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/vault"
	"aforesaid/rpc"
)

// Rules serves the methods for the person's standing instructions.
type Rules struct {
	DB     *store.DB
	Writer *memory.Writer
	Index  *indexer.Indexer
}

// Register adds the methods to server.
func (a Rules) Register(server *rpc.Server) {
	rpc.RuleList.Handle(server, a.list)
	rpc.RuleSuggest.Handle(server, a.suggest)
	rpc.RuleAccept.Handle(server, a.accept)
	rpc.RuleDismiss.Handle(server, a.dismiss)
}

func (a Rules) projectOf(ctx context.Context, cwd string) (int64, error) {
	if cwd == "" {
		return store.AllProjects, nil
	}
	if err := checkCwd(cwd); err != nil {
		return 0, err
	}
	return store.Read(ctx, a.DB, func(v store.View) (int64, error) { return registry.Of(v, cwd, store.Session{}) })
}

func (a Rules) list(ctx context.Context, p rpc.RuleParams) (rpc.RuleListResult, error) {
	result := rpc.RuleListResult{Rules: []rpc.Rule{}, Budget: rules.MaxBytes}
	project, err := a.projectOf(ctx, p.Cwd)
	if err != nil {
		return result, err
	}
	err = a.DB.View(ctx, func(v store.View) error {
		found, listErr := rules.List(v, project)
		for _, r := range found {
			result.Rules = append(result.Rules, rpc.Rule{
				ID: r.ID, Text: r.Text, Path: r.Path, Time: r.Time, Project: r.ProjectName, LeftOut: r.LeftOut, Muted: r.Muted,
			})
		}
		proposed, err := rules.Proposed(v, project)
		result.Waiting = len(proposed)
		return cmp.Or(listErr, err)
	})
	return result, err
}

func (a Rules) suggest(ctx context.Context, p rpc.RuleParams) (rpc.RuleSuggestResult, error) {
	result := rpc.RuleSuggestResult{Suggestions: []rpc.RuleSuggestion{}}
	project, err := a.projectOf(ctx, p.Cwd)
	if err != nil {
		return result, err
	}
	found, err := rules.Suggest(ctx, a.DB, project)
	for _, s := range found {
		wire := rpc.RuleSuggestion{ID: s.ID, Text: s.Text, Project: s.Project.Name, Reason: s.Reason, Sessions: s.Sessions, Teammate: s.Teammate}
		for _, said := range s.Sources {
			wire.Sources = append(wire.Sources, rpc.RuleSource{ID: said.MemoryID, Agent: said.Agent, SessionID: said.SessionID, Time: said.Time, Text: said.Text})
		}
		result.Suggestions = append(result.Suggestions, wire)
	}
	return result, err
}

// suggestionByID takes an id that may be cut short.
func (a Rules) suggestionByID(ctx context.Context, id string) (rules.Suggestion, error) {
	const shortest = 4
	if len(id) < shortest {
		return rules.Suggestion{}, invalid("id is %q; give at least %d characters of one that `aforesaid rule suggest` shows", id, shortest)
	}
	found, err := rules.Suggest(ctx, a.DB, store.AllProjects)
	found = slices.DeleteFunc(found, func(s rules.Suggestion) bool { return !strings.HasPrefix(s.ID, id) })
	switch {
	case err != nil:
		return rules.Suggestion{}, err
	case len(found) == 0:
		return rules.Suggestion{}, rpc.Errorf(rpc.CodeNotFound, "no suggestion has the id %q; `aforesaid rule suggest` shows them", plain.Cut(id, 40))
	case len(found) > 1:
		return rules.Suggestion{}, invalid("several ids start with %q; give more of it", id)
	}
	return found[0], nil
}

func (a Rules) accept(ctx context.Context, p rpc.RuleAcceptParams) (result rpc.RememberResult, err error) {
	s, err := a.suggestionByID(ctx, p.ID)
	if err != nil {
		return result, err
	}
	note, err := noteOf(rpc.RememberParams{Text: cmp.Or(p.Text, s.Text), Kind: vault.Rule})
	if err != nil {
		return result, err
	}
	if result.ID, result.Path, err = a.Writer.AcceptRule(ctx, s, note.Text); err != nil {
		return result, refusal(err)
	}
	return result, a.Index.Wait(ctx)
}

func (a Rules) dismiss(ctx context.Context, p rpc.RuleDismissParams) (rpc.Empty, error) {
	s, err := a.suggestionByID(ctx, p.ID)
	if err == nil {
		err = a.Writer.DismissRule(ctx, s)
	}
	return rpc.Empty{}, refusal(err)
}
