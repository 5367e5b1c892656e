package doctor

import (
	"fmt"

	"aforesaid/rpc"
)

// checkModels finds nothing to say where no model is in use.
func (e *exam) checkModels() {
	if r := e.status.Reranker; r != nil && r.State == rpc.ModelFailing {
		e.warn("reranker", r.Error, "Remove that cause, or set reranker_model to a folder that holds the model. The next reranked search tries again.")
	}
	const name = "embedder"
	s := e.status.Semantic
	if s == nil {
		return
	}
	coverage := fmt.Sprintf("%s is %s; %d of %d memories are embedded", s.Name, s.State, s.Vectors, s.Memories)
	switch {
	case s.State == rpc.ModelFailing:
		e.fail(name, s.Error, "Remove that cause, then run '"+e.Command("sync")+"' to try again at once. Or run '"+e.Command("hybrid off")+"'.")
	case s.Late:
		e.warn(name, coverage+", but it answers too slowly for prompts, which go by words alone", "Choose a smaller model or a nearer endpoint; '"+e.Command("hybrid on")+"' uses the built-in one.")
	default:
		e.pass(name, coverage)
	}
}
