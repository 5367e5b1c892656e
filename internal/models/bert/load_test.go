package bert

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"aforesaid/internal/testenv/tinybert"
)

func edit(t *testing.T, dir, name string, change func(string) string) {
	t.Helper()
	before, _ := os.ReadFile(filepath.Join(dir, name))
	if err := os.WriteFile(filepath.Join(dir, name), []byte(change(string(before))), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	swap := func(old, with string) func(string) string {
		return func(s string) string { return strings.Replace(s, old, with, 1) }
	}
	become := func(with string) func(string) string { return func(string) string { return with } }
	for _, c := range []struct {
		file, want string
		change     func(string) string
	}{
		{WeightsFile, "too short", become("")},
		{WeightsFile, "Git LFS", become("version https://git-lfs.github.com/spec/v1\n")},
		{WeightsFile, "safetensors header", become("<!doctype html><title>Sign in</title>")},
		{WeightsFile, "cut short", func(s string) string { return s[:len(s)-1] }},
		{WeightsFile, "header is damaged", swap(`"shape":`, `"shape";`)},
		{WeightsFile, "lacks the tensor encoder.layer.1.output.dense.bias", swap("1.output.dense.bias", "1.output.dense.bass")},
		{WeightsFile, `holds "I32"`, swap("F32", "I32")},
		{WeightsFile, "does not match its shape", swap("F32", "F16")},
		{WeightsFile, "implies [32]", swap("[32]", "[64]")},
		{WeightsFile, "not finite", func(s string) string { return s[:len(s)-4] + "\xff\xff\xff\xff" }},
		{ConfigFile, "JSON", become("{")},
		{ConfigFile, `"mpnet"`, swap(`"bert"`, `"mpnet"`)},
		{ConfigFile, "out of range", swap(`heads": 2`, `heads": 0`)},
		{ConfigFile, "multiples of 16", swap(`heads": 2`, `heads": 4`)},
		{TokenizerFile, "do_lower_case", become(`{"do_lower_case": 3}`)},
		{VocabularyFile, "lacks the token [UNK]", become("")},
		{VocabularyFile, "config.json says", func(s string) string { return s + "extra\n" }},
	} {
		dir := tinybert.New(1).Folder(t)
		edit(t, dir, c.file, c.change)
		if _, err := Load(t.Context(), dir); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), filepath.Join(dir, c.file)) {
			t.Errorf("%s, %s: got %v", c.file, c.want, err)
		}
	}
}

func TestFilesAsEditorsAndOldToolsSaveThem(t *testing.T) {
	tiny := tinybert.New(1)
	clean := load(t, tiny.Folder(t))
	for old, name := range map[string]string{"gamma": "weight", "beta": "bias"} {
		tiny["embeddings.LayerNorm."+old] = tiny["embeddings.LayerNorm."+name]
		delete(tiny, "embeddings.LayerNorm."+name)
	}
	dir := tiny.Folder(t)
	edit(t, dir, VocabularyFile, func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") })
	edit(t, dir, ConfigFile, func(s string) string {
		raw, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+s)))
		return string(raw)
	})
	const text = "[PAD] users log in"
	m := load(t, dir)
	want, _ := clean.Embed(t.Context(), clean.Encode(text, 99), Mean, 1)
	if got, err := m.Embed(t.Context(), m.Encode(text, 99), Mean, 1); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestHalfPrecision(t *testing.T) {
	for kind, bits := range map[string][]uint16{"F16": {0x3c00, 0xc100, 0x0001, 0x7800, 0x7c00}, "BF16": {0x3f80, 0xc020, 0x3380, 0x4700, 0x7f80}} {
		header := `{"x":{"dtype":"` + kind + `","shape":[5],"data_offsets":[0,10]}}`
		file, _ := binary.Append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), binary.LittleEndian, bits)
		tensors, err := openTensors(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			t.Fatal(err)
		}
		l := loader{tensors: tensors}
		if got := l.append(nil, "x", 5); !slices.Equal(got[:4], []float32{1, -2.5, 0x1p-24, 32768}) || l.err == nil {
			t.Errorf("%s: got %v, and for infinity %v", kind, got, l.err)
		}
	}
}

// The numbers stay the same while the text around them changes, since a change
// to a number finds nothing. Whatever loads must also run.
func FuzzLoad(f *testing.F) {
	file := tinybert.NewReranker(1).Safetensors()
	start := 8 + binary.LittleEndian.Uint64(file)
	f.Add(tinybert.Config(), file[:start], uint16(0))
	f.Add(tinybert.Config(), file[:start], uint16(9))
	f.Add(strings.Replace(tinybert.Config(), `layers": 2`, `layers": 1000000`, 1), file[:start], uint16(0))
	f.Add(tinybert.Config(), binary.LittleEndian.AppendUint64(nil, math.MaxUint64), uint16(0))
	f.Fuzz(func(t *testing.T, configText string, header []byte, missing uint16) {
		c, err := parseConfig(configText)
		if err != nil {
			return
		}
		m, damaged := &Model{config: c}, slices.Concat(header, file[start:max(int(start), len(file)-int(missing))])
		if m.readWeights(t.Context(), bytes.NewReader(damaged), int64(len(damaged))) != nil {
			return
		}
		if score, err := m.Score(t.Context(), Input{[]int32{0, int32(c.Vocabulary - 1), 0}, 2}); err == nil && !finite(score) {
			t.Errorf("the score is %v", score)
		}
	})
}
