package vectors

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"aforesaid/index"
)

func TestATableAgreesWithAPlainListThroughChanges(t *testing.T) {
	const width, memories, limit = 48, 4 * blockRows, 20
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() vector {
		floats := make([]float32, width)
		for i := range floats {
			floats[i] = float32(random.NormFloat64() / math.Sqrt(width))
		}
		return quantise(floats)
	}
	table := newTable([]vector{draw(), draw(), draw()}, nil)
	q := &Question{table: table, vector: draw()}
	listed := map[uint32]index.Hit{}
	for range 6 * memories {
		facts, v := index.Facts{ID: 1 + random.Uint32N(memories), Project: random.Uint32N(2)}, draw()
		if random.IntN(4) == 0 {
			table.put(facts, vector{})
			delete(listed, facts.ID)
			continue
		}
		table.put(facts, v)
		var dot int32
		for i, n := range v.numbers {
			dot += int32(n) * int32(q.vector.numbers[i])
		}
		listed[facts.ID] = index.Hit{Facts: facts, Score: float64(float32(dot) * v.scale * q.vector.scale)}
	}
	for id := range uint32(memories + 1) {
		want, present := listed[id]
		if got, known := q.Similarity(id); known != present || got != want.Score {
			t.Fatalf("memory %d: %v (%t), want %v (%t)", id, got, known, want.Score, present)
		}
	}
	want := slices.SortedFunc(maps.Values(listed), func(a, b index.Hit) int { return cmp.Compare(b.Score, a.Score) })
	want = slices.DeleteFunc(want, func(hit index.Hit) bool { return hit.Project != 1 || hit.ID%2 == 0 })
	near := q.Nearest(limit, func(project uint32) bool { return project == 1 }, func(f index.Facts) float64 { return float64(f.ID % 2) })
	if !slices.Equal(near.Hits, want[:limit]) {
		t.Errorf("the nearest are %v, want %v", near.Hits, want[:limit])
	}
}
