package models

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
)

// expected is a case that testdata/reference.py ran through transformers.
type expected struct {
	Model, Query, Text string
	IsQuery            bool
	Limit, Second      int
	IDs                []int32
	Vector             []byte
	Score              float32
}

func (e expected) vector() (vector []float32) {
	for pair := range slices.Chunk(e.Vector, 2) {
		vector = append(vector, float32(int16(binary.LittleEndian.Uint16(pair))))
	}
	return vector
}

func reference(t *testing.T, model string) []expected {
	t.Helper()
	var file struct{ Cases []expected }
	must(t, json.Unmarshal(get(os.ReadFile("testdata/reference.json"))(t), &file))
	cases := slices.DeleteFunc(file.Cases, func(e expected) bool { return path.Base(e.Model) != model })
	if len(cases) == 0 {
		t.Fatalf("no cases for %s", model)
	}
	return cases
}

func realModel(t *testing.T, name string) Source {
	t.Helper()
	root := os.Getenv("AFORESAID_TEST_MODELS")
	if root == "" {
		t.Skip("AFORESAID_TEST_MODELS names no folder of models; .ci/models makes one and runs this test")
	}
	return get(find(root, name, name == MSMarco))(t)
}

func TestVectorsMatchTheReference(t *testing.T) {
	for _, name := range []string{MiniLM, E5} {
		t.Run(name, func(t *testing.T) {
			local, worst := get(Open(t.Context(), realModel(t, name)))(t), 1.0
			for _, want := range reference(t, name) {
				prefix, got := local.usage.passagePrefix, []float32(nil)
				if want.IsQuery {
					prefix, got = local.usage.queryPrefix, get(local.Query(t.Context(), want.Text))(t)
				} else {
					got = get(local.Passages(t.Context(), []string{want.Text}))(t)[0]
				}
				if ids := local.model.Encode(prefix+want.Text, local.PassageTokens).IDs; !slices.Equal(ids, want.IDs) {
					t.Errorf("%.40q:\n got %v\nwant %v", want.Text, ids, want.IDs)
				}
				similarity := cosine(got, want.vector())
				if worst = min(worst, similarity); !(similarity >= 0.9999) || math.Abs(dot(got, got)-1) > 1e-5 {
					t.Errorf("%.40q: cosine %v, squared length %v", want.Text, similarity, dot(got, got))
				}
			}
			t.Logf("lowest cosine %.7f", worst)
		})
	}
}

func TestScoresMatchTheReference(t *testing.T) {
	reranker, worst := get(OpenReranker(t.Context(), realModel(t, MSMarco)))(t), 0.0
	for _, want := range reference(t, MSMarco) {
		if got := reranker.model.EncodePair(want.Query, want.Text, want.Limit); !slices.Equal(got.IDs, want.IDs) || got.Second != want.Second {
			t.Errorf("%.40q:\n got %v\nwant %v %d", want.Query, got, want.IDs, want.Second)
		}
		reranker.Budget = want.Limit
		got := get(reranker.Score(t.Context(), want.Query, []string{want.Text}))(t)[0]
		gap := math.Abs(float64(got - want.Score))
		if worst = max(worst, gap); !(gap <= 0.02) {
			t.Errorf("%.40q: got %v, want %v", want.Query, got, want.Score)
		}
	}
	t.Logf("largest difference %.4f", worst)
}

// A change to an ID makes every user embed their whole history again.
func TestAKnownModelHasOneIDWhereverItIs(t *testing.T) {
	for name, want := range map[string]string{MiniLM: "local:all-MiniLM-L6-v2:c442aa918d01:256", E5: "local:e5-small-v2:31e3511bf93e:512"} {
		source := realModel(t, name)
		for _, source := range []Source{source, get(FindEmbedder("", get(filepath.Abs(source.Dir))(t)))(t)} {
			if got := get(Open(t.Context(), source))(t).ID(); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func cosine(a, b []float32) float64 { return dot(a, b) / math.Sqrt(dot(a, a)*dot(b, b)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func get[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return value
	}
}
