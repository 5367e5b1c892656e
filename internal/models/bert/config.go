package bert

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/models/bert/kernel"
)

// The files that a model's folder must hold.
const (
	ConfigFile     = "config.json"
	VocabularyFile = "vocab.txt"
	WeightsFile    = "model.safetensors"
)

// TokenizerFile is optional. Without it, text is lowercased.
const TokenizerFile = "tokenizer_config.json"

type config struct {
	Type         string  `json:"model_type"`
	Activation   string  `json:"hidden_act"`
	PositionType string  `json:"position_embedding_type"`
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Heads        int     `json:"num_attention_heads"`
	Layers       int     `json:"num_hidden_layers"`
	Positions    int     `json:"max_position_embeddings"`
	Segments     int     `json:"type_vocab_size"`
	Vocabulary   int     `json:"vocab_size"`
	Epsilon      float32 `json:"layer_norm_eps"`
}

func parseConfig(text string) (config, error) {
	c := config{Activation: "gelu", PositionType: "absolute", Segments: 2, Epsilon: 1e-12}
	if err := json.Unmarshal([]byte(text), &c); err != nil {
		return c, err
	}
	if c.Type != "bert" || c.Activation != "gelu" || c.PositionType != "absolute" {
		return c, fmt.Errorf("it describes %.30q with %.30q and %.30q positions; only bert with gelu and absolute positions is supported", c.Type, c.Activation, c.PositionType)
	}
	for _, size := range []int{c.Hidden, c.Intermediate, c.Heads, c.Layers, c.Positions - 3, c.Segments, c.Vocabulary} {
		if size <= 0 || size > 1<<20 {
			return c, errors.New("a size in it is missing or out of range")
		}
	}
	if c.Hidden%(c.Heads*kernel.Lanes) != 0 || c.Intermediate%kernel.Lanes != 0 {
		return c, fmt.Errorf("the size of a head, and intermediate_size, must be multiples of %d", kernel.Lanes)
	}
	if c.Epsilon <= 0 {
		return c, errors.New("layer_norm_eps must be positive")
	}
	return c, nil
}

// ReadOptions decodes a JSON file in a model's folder, if the file is there.
func ReadOptions(dir, name string, into any) error {
	if err := disk.ReadJSON(filepath.Join(dir, name), into); !errors.Is(err, fs.ErrNotExist) {
		return unusable(dir, name, err)
	}
	return nil
}

func readText(dir, name string) (string, error) {
	raw, err := os.ReadFile(filepath.Join(dir, name))
	return disk.Text(raw), err
}

func unusable(dir, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot use %s: %w", filepath.Join(dir, name), err)
}
