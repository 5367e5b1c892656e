package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/base/worker"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/config"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/models"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func hybridCommand(a *app) *cobra.Command {
	group := &cobra.Command{
		Use:   "hybrid",
		Short: "Find memories by meaning as well as by words",
		Long: `Turn on or off the local model that lets "users can't log in" find
"authentication fails after reset". 'status' shows how much is embedded.`,
		Example:    "  aforesaid hybrid on\n  aforesaid hybrid off",
		SuggestFor: []string{"semantic", "embed", "embedder", "embeddings", "vectors"},
	}
	on := &cobra.Command{
		Use:   "on",
		Short: "Download the model, and embed your history",
		Long: `Set embedder = "local" in config.toml, and show the daemon's progress as it
downloads the model (91 MB, from Hugging Face) and embeds your history, newest
first. No text leaves this machine. Ctrl-C ends the wait, not the work.`,
		Example: "  aforesaid hybrid on\n  aforesaid hybrid on --no-wait --model ~/models/all-MiniLM-L6-v2",
	}
	model := on.Flags().String("model", "", "use the model with this `NAME`, or in this folder")
	on.Flags().BoolVar(&a.noWait, "no-wait", false, "return at once, and leave the work to the daemon")
	a.clientAction(on, func(c *invocation) error { return hybridOn(c, *model) })
	off := a.clientAction(&cobra.Command{
		Use:     "off",
		Short:   "Go by words alone",
		Long:    `Set embedder = "none" in config.toml. The model and the vectors stay on disk.`,
		Example: "  aforesaid hybrid off",
	}, hybridOff)
	return withSubcommands(group, on, off)
}

func hybridOn(c *invocation, model string) error {
	settings, err := config.Load(c.daemon.Home)
	if err != nil {
		return err
	}
	changes := map[string]string{"embedder": "local"}
	if _, unknown := models.FindEmbedder("", settings.EmbedderModel); unknown != nil && settings.Embedder != "local" {
		changes["embedder_model"] = "" // it is an endpoint's
	}
	if model != "" {
		cwd, _ := os.Getwd() // without one, a relative folder is an unknown name
		changes["embedder_model"] = paths.Resolve(cwd, model)
		source, err := models.FindEmbedder("", changes["embedder_model"])
		if err == nil && source.Size() == 0 {
			_, err = os.Stat(source.Dir)
		}
		if err != nil {
			return fmt.Errorf("--model: %w", err)
		}
	}
	status, err := chooseEmbedder(c, changes)
	if err == nil && !c.noWait {
		status, err = awaitVectors(c, status.Semantic.Failures)
	}
	return c.report(status, err, func() {
		c.out.Printf("Hybrid recall is on: %s.\n", describeSemantic(status.Semantic))
	})
}

func hybridOff(c *invocation) error {
	status, err := chooseEmbedder(c, map[string]string{"embedder": "none"})
	return c.report(status, err, func() {
		c.out.Println("Hybrid recall is off: memories are found by their words.")
	})
}

// chooseEmbedder edits the settings, and checks that the daemon follows them.
func chooseEmbedder(c *invocation, changes map[string]string) (rpc.StatusResult, error) {
	if err := config.Edit(c.daemon.Home, changes); err != nil {
		return rpc.StatusResult{}, err
	}
	status, err := call(c, rpc.Status, rpc.Empty{})
	inForce := "none"
	if status.Semantic != nil {
		inForce = status.Semantic.Embedder
	}
	if err == nil {
		err = control.OutageError(status)
	}
	if err == nil && inForce != changes["embedder"] {
		err = fmt.Errorf("config.toml is changed, but the daemon's embedder is still %q; unset AFORESAID_EMBEDDER, then run '%s'", inForce, c.commandLine("service restart"))
	}
	return status, err
}

// awaitVectors shows progress until all is embedded, or the embedder has more than knownFailures.
func awaitVectors(c *invocation, knownFailures int) (rpc.StatusResult, error) {
	status, err := callWithProgress(c, rpc.IngestSync, rpc.Empty{}) // which also ends a back-off
	meter := meter{app: c.app}
	defer c.err.Redraw("")
	start := time.Now()
	for err == nil {
		switch s := status.Semantic; {
		case s == nil:
			return status, errors.New("the embedder was turned off meanwhile")
		case s.State == rpc.ModelReady && s.Previous == "":
			return status, nil
		case s.State == rpc.ModelFailing && (s.Failures > knownFailures || time.Since(start) > control.Timeout):
			return status, fmt.Errorf("%s\nThe daemon keeps trying; '%s' stops that", s.Error, c.commandLine("hybrid off"))
		case s.State == rpc.ModelDownloading:
			meter.download(s.Model)
		case s.State == rpc.ModelEmbedding:
			meter.show("Embedding", int64(s.Vectors), int64(s.Memories), term.Number(s.Vectors)+" of "+term.Count(s.Memories, "memory"))
		}
		if err = worker.Sleep(c.ctx, redrawInterval); err == nil {
			status, err = call(c, rpc.Status, rpc.Empty{})
		}
	}
	return status, err
}

// rerankedSearch waits for the reranker's download, which the daemon does only briefly.
func rerankedSearch(c *invocation, params rpc.SearchParams) (rpc.SearchResult, error) {
	meter := meter{app: c.app}
	stop := watchStatus(c, func(status rpc.StatusResult) {
		if r := status.Reranker; r != nil && r.State == rpc.ModelDownloading {
			meter.download(*r)
		}
	})
	defer stop()
	for {
		result, err := call(c, rpc.MemorySearch, params)
		if err != nil || !strings.HasSuffix(result.NotReranked, rpc.StillDownloading) {
			return result, err
		}
	}
}

// describeSemantic says what the embedder is, and how far it has come.
func describeSemantic(s *rpc.Semantic) string {
	text := plain.Line(s.Name)
	if s.Endpoint != "" {
		text += " at " + plain.Line(s.Endpoint)
	}
	switch s.State {
	case rpc.ModelDownloading:
		text += ", downloading " + downloaded(s.Model)
	case rpc.ModelLoading, rpc.ModelFailing:
		text += ", " + s.State
	}
	text += fmt.Sprintf(", %s of %s embedded", term.Number(s.Vectors), term.Count(s.Memories, "memory"))
	if s.Withheld > 0 {
		text += fmt.Sprintf(", %s withheld (paused or excluded)", term.Number(s.Withheld))
	}
	if s.Refused > 0 {
		text += fmt.Sprintf(", %s refused by the model", term.Number(s.Refused))
	}
	if s.Previous != "" {
		text += "; " + plain.Line(s.Previous) + " answers meanwhile"
	}
	return text
}

func downloaded(m rpc.Model) string { return term.Size(m.BytesDone) + " of " + term.Size(m.BytesTotal) }

// noteFallback says why a result is lexical, if it was not meant to be.
func noteFallback(c *invocation, reason string) {
	if reason != "" {
		c.warn("By words alone: " + plain.Line(reason) + ".")
	}
}
