package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"aforesaid/internal/config"
	"aforesaid/internal/models"
	"aforesaid/internal/text/plain"
	"aforesaid/rpc"
)

func (a *app) hybridCommand() *cobra.Command {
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
		Args:    noArguments,
	}
	model := on.Flags().String("model", "", "use the model with this `NAME`, or in this folder")
	on.Flags().BoolVar(&a.noWait, "no-wait", false, "return at once, and leave the work to the daemon")
	on.RunE = a.clientAction(func(ctx context.Context, client *rpc.Client, _ []string) error {
		return a.hybridOn(ctx, client, *model)
	})
	off := &cobra.Command{
		Use:     "off",
		Short:   "Go by words alone",
		Long:    `Set embedder = "none" in config.toml. The model and the vectors stay on disk.`,
		Example: "  aforesaid hybrid off",
		Args:    noArguments,
		RunE:    a.clientAction(a.hybridOff),
	}
	a.jsonFlag(on)
	a.jsonFlag(off)
	group.AddCommand(on, off)
	return needSubcommand(group)
}

func (a *app) hybridOn(ctx context.Context, client *rpc.Client, model string) error {
	settings, err := config.Load(a.home)
	if err != nil {
		return err
	}
	changes := map[string]string{"embedder": "local"}
	if _, unknown := models.FindEmbedder("", settings.EmbedderModel); unknown != nil && settings.Embedder != "local" {
		changes["embedder_model"] = "" // it is an endpoint's
	}
	if model != "" {
		cwd, _ := os.Getwd() // without one, a relative folder is an unknown name
		changes["embedder_model"] = anchored(cwd, model)
		source, err := models.FindEmbedder("", changes["embedder_model"])
		if err == nil && source.Size() == 0 {
			_, err = os.Stat(source.Dir)
		}
		if err != nil {
			return fmt.Errorf("--model: %w", err)
		}
	}
	status, err := a.chooseEmbedder(ctx, client, changes)
	if err == nil && !a.noWait {
		status, err = a.awaitVectors(ctx, client, status.Semantic.Failures)
	}
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(status)
	}
	fmt.Fprintf(a.out, "Hybrid recall is on: %s.\n", describeSemantic(status.Semantic))
	return nil
}

func (a *app) hybridOff(ctx context.Context, client *rpc.Client, _ []string) error {
	status, err := a.chooseEmbedder(ctx, client, map[string]string{"embedder": "none"})
	if err != nil {
		return err
	}
	if a.json {
		return a.out.printJSON(status)
	}
	fmt.Fprintln(a.out, "Hybrid recall is off: memories are found by their words.")
	return nil
}

// chooseEmbedder edits the settings, and checks that the daemon follows them.
func (a *app) chooseEmbedder(ctx context.Context, client *rpc.Client, changes map[string]string) (rpc.StatusResult, error) {
	if err := config.Edit(a.home, changes); err != nil {
		return rpc.StatusResult{}, err
	}
	status, err := call(ctx, client, rpc.Status, rpc.Empty{})
	inForce := "none"
	if status.Semantic != nil {
		inForce = status.Semantic.Embedder
	}
	if err == nil {
		err = standingBy(status)
	}
	if err == nil && inForce != changes["embedder"] {
		err = fmt.Errorf("config.toml is changed, but the daemon's embedder is still %q; unset AFORESAID_EMBEDDER, then run '%s'", inForce, a.commandLine("service restart"))
	}
	return status, err
}

// awaitVectors shows progress until all is embedded, or there is a failure beyond those known.
func (a *app) awaitVectors(ctx context.Context, client *rpc.Client, known int) (rpc.StatusResult, error) {
	status, err := a.callWithProgress(ctx, client, rpc.IngestSync) // which also ends a back-off
	meter := meter{app: a}
	defer meter.erase()
	for start := time.Now(); err == nil; status, err = call(ctx, client, rpc.Status, rpc.Empty{}) {
		switch s := status.Semantic; {
		case s == nil:
			return status, errors.New("the embedder was turned off meanwhile")
		case s.State == rpc.ModelReady && s.Previous == "":
			return status, nil
		case s.State == rpc.ModelFailing && (s.Failures > known || time.Since(start) > patience):
			return status, fmt.Errorf("%s\nThe daemon keeps trying; '%s' stops that", s.Error, a.commandLine("hybrid off"))
		case s.State == rpc.ModelDownloading:
			meter.download(s.Model)
		case s.State == rpc.ModelEmbedding:
			meter.show("Embedding", float64(s.Vectors)/float64(max(s.Memories, 1)), number(s.Vectors)+" of "+count(s.Memories, "memory"))
		}
		time.Sleep(redrawEvery)
	}
	return status, err
}

// rerankedSearch waits for the reranker's download, which the daemon does only briefly.
func (a *app) rerankedSearch(ctx context.Context, client *rpc.Client, params rpc.SearchParams) (result rpc.SearchResult, err error) {
	meter := meter{app: a}
	defer meter.erase()
	for answered := make(chan struct{}); ; {
		go func() {
			result, err = call(ctx, client, rpc.MemorySearch, params)
			answered <- struct{}{}
		}()
		for waiting := true; waiting; {
			select {
			case <-answered:
				waiting = false
			case <-time.After(redrawEvery):
				status, _ := call(ctx, client, rpc.Status, rpc.Empty{}) // the search reports any failure
				if r := status.Reranker; r != nil && r.State == rpc.ModelDownloading {
					meter.download(*r)
				}
			}
		}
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
	text += fmt.Sprintf(", %s of %s embedded", number(s.Vectors), count(s.Memories, "memory"))
	if s.Withheld > 0 {
		text += fmt.Sprintf(", %s withheld (paused or excluded)", number(s.Withheld))
	}
	if s.Refused > 0 {
		text += fmt.Sprintf(", %s refused by the model", number(s.Refused))
	}
	if s.Previous != "" {
		text += "; " + plain.Line(s.Previous) + " answers meanwhile"
	}
	return text
}

func downloaded(m rpc.Model) string { return size(m.BytesDone) + " of " + size(m.BytesTotal) }

// noteFallback says why a result is lexical, if it was not meant to be.
func (a *app) noteFallback(reason string) {
	if reason != "" {
		a.note("%s", a.err.paint(yellow, "By words alone: "+plain.Line(reason)+"."))
	}
}
