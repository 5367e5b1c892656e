package vectors

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/config"
	"aforesaid/internal/models"
	"aforesaid/internal/models/download"
)

// promptTokens bounds a local model's time on a prompt that is all symbols.
const promptTokens = 64

// choice is the settings that name an embedder, and say how to reach it.
type choice struct {
	kind, address, model, keyFile string
	route                         download.Route
}

func choiceOf(s config.Settings) choice {
	if s.Embedder != "openai" {
		return choice{kind: s.Embedder, model: s.EmbedderModel, route: routeOf(s)}
	}
	return choice{s.Embedder, s.EmbedderURL, s.EmbedderModel, s.EmbedderKeyFile, routeOf(s)}
}

func routeOf(s config.Settings) download.Route {
	return download.Route{Mirror: s.ModelMirror, Proxy: s.ModelProxy}
}

func (c choice) sameEmbedder(other choice) bool {
	other.route = c.route
	return c == other
}

func (c choice) remote() bool { return c.kind == "openai" }

// host leaves out the parts of the address that can hold a secret.
func (c choice) host() string {
	if address, err := url.Parse(c.address); err == nil {
		return address.Host
	}
	return ""
}

// key is OpenAI's own variable only for OpenAI's own host.
func (c choice) key() (string, error) {
	const longest = 16 << 10
	if key := os.Getenv("AFORESAID_EMBEDDER_KEY"); key != "" {
		return key, nil
	}
	if c.keyFile == "" {
		if c.host() == "api.openai.com" {
			return os.Getenv("OPENAI_API_KEY"), nil
		}
		return "", nil
	}
	raw, _, err := disk.ReadSmall(c.keyFile, longest)
	key := strings.TrimSpace(disk.Text(raw))
	if err == nil && key == "" {
		err = errors.New("it is empty")
	}
	if err != nil {
		return "", fmt.Errorf("cannot read embedder_key_file: %w; put the key, and nothing else, in %s", err, c.keyFile)
	}
	return key, nil
}

// downloadProgress is how far a fetch has come. Its total is zero while there is none.
type downloadProgress struct{ done, total atomic.Int64 }

func (d *downloadProgress) fetch(ctx context.Context, source models.Source, route download.Route) error {
	d.total.Store(source.Size())
	defer d.total.Store(0)
	if err := source.Fetch(ctx, route, func(done, _ int64) { d.done.Store(done) }); err != nil {
		return fmt.Errorf("cannot download %s: %w", source.Name, err)
	}
	return nil
}

// model is an embedder that is ready for use.
type model struct {
	models.Embedder
	// forPrompts is the same, but a local one reads only promptTokens.
	forPrompts models.Embedder
	key        string
}

func (c choice) open(ctx context.Context, root string, progress *downloadProgress) (model, error) {
	if c.remote() {
		key, err := c.key()
		if err != nil {
			return model{}, err
		}
		remote, err := models.NewRemote(c.address, c.model, key)
		if err != nil {
			return model{}, err
		}
		remote.UseProxy(c.route.Proxy)
		return model{remote, remote, key}, nil
	}
	source, err := models.FindEmbedder(root, c.model)
	if err != nil {
		return model{}, fmt.Errorf("embedder_model: %w", err)
	}
	local, err := models.Open(ctx, source)
	if errors.Is(err, models.ErrNotFetched) {
		if err = progress.fetch(ctx, source, c.route); err == nil {
			local, err = models.Open(ctx, source)
		}
	}
	if err != nil {
		return model{}, err
	}
	forPrompts := *local
	forPrompts.QueryTokens = promptTokens
	return model{Embedder: local, forPrompts: &forPrompts}, nil
}

// name is the model's, for people.
func (c choice) name() string {
	if source, err := models.FindEmbedder("", c.model); err == nil && !c.remote() {
		return source.Name
	}
	return c.model
}
