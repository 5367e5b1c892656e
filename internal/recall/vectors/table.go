package vectors

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"unsafe"

	"aforesaid/index"
	"aforesaid/internal/models/bert/kernel"
	"aforesaid/internal/store"
)

// blockRows is small enough that a table grows without a large copy.
const blockRows = 512

// vector has length 1 once each number is multiplied by scale.
type vector struct {
	numbers []int8
	scale   float32
}

func quantise(floats []float32) vector {
	numbers := make([]int8, len(floats))
	return vector{numbers, kernel.QuantizeInt8(numbers, floats)}
}

func stored(x store.Vector) vector {
	return vector{unsafe.Slice((*int8)(unsafe.Pointer(unsafe.SliceData(x.Bytes))), len(x.Bytes)), x.Scale}
}

func (v vector) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v.numbers))), len(v.numbers))
}

// cosine reads only as many of v's numbers as other has.
func (v vector) cosine(other vector) float64 {
	var dot [1]int32
	kernel.DotInt8(dot[:], other.numbers, v.numbers)
	return float64(float32(dot[0]) * v.scale * other.scale)
}

type block struct {
	numbers []int8
	scales  []float32
	facts   []index.Facts
}

func (b *block) add(facts index.Facts, v vector) {
	b.numbers = append(b.numbers, v.numbers...)
	b.scales = append(b.scales, v.scale)
	b.facts = append(b.facts, facts)
}

// table holds one embedder's vectors by project, so that a prompt reads only
// those in its scope. It is safe for concurrent use.
type table struct {
	width int
	// references stand in for the history when it is too small to say what is usual.
	references block
	routine    []vector
	// spread is the deviation of the references' cosines with each other: the model's own scale.
	spread float64

	mu        sync.RWMutex
	projects  map[uint32][]*block
	locations map[uint32]location
}

type location struct{ project, row uint32 }

func newTable(references, routine []vector) *table {
	t := &table{width: len(references[0].numbers), routine: routine, projects: map[uint32][]*block{}, locations: map[uint32]location{}}
	var pairs moments
	for i, v := range references {
		t.references.add(index.Facts{}, v)
		for _, earlier := range references[:i] {
			pairs.add(v.cosine(earlier), 1)
		}
	}
	t.spread = max(pairs.deviation(), leastSpread)
	return t
}

// moments gives the mean and the standard deviation of numbers, without keeping them.
type moments struct{ count, sum, squares float64 }

func (m *moments) add(x, times float64) {
	m.count += times
	m.sum += times * x
	m.squares += times * x * x
}

func (m *moments) mean() float64 { return m.sum / max(m.count, 1) }

func (m *moments) deviation() float64 {
	return math.Sqrt(max(m.squares/max(m.count, 1)-m.mean()*m.mean(), 0))
}

func (t *table) size() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.locations)
}

// put replaces a memory's vector. One of another width, as an empty one is, only removes it.
func (t *table) put(facts index.Facts, v vector) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.remove(facts.ID)
	if len(v.numbers) != t.width {
		return
	}
	blocks := t.projects[facts.Project]
	if len(blocks) == 0 || len(blocks[len(blocks)-1].facts) == blockRows {
		blocks = append(blocks, new(block))
		t.projects[facts.Project] = blocks
	}
	last := blocks[len(blocks)-1]
	t.locations[facts.ID] = location{facts.Project, uint32((len(blocks)-1)*blockRows + len(last.facts))}
	last.add(facts, v)
	if len(last.facts) == blockRows { // a copy has none of the spare room that append left
		*last = block{slices.Clone(last.numbers), slices.Clone(last.scales), slices.Clone(last.facts)}
	}
}

// remove moves the project's last row into the gap.
func (t *table) remove(id uint32) {
	at, known := t.locations[id]
	if !known {
		return
	}
	blocks := t.projects[at.project]
	gap, row := blocks[at.row/blockRows], int(at.row%blockRows)
	last := blocks[len(blocks)-1]
	end := len(last.facts) - 1
	copy(gap.numbers[row*t.width:], last.numbers[end*t.width:])
	clear(last.numbers[end*t.width:])
	gap.scales[row], gap.facts[row] = last.scales[end], last.facts[end]
	t.locations[gap.facts[row].ID] = at
	delete(t.locations, id)
	*last = block{last.numbers[:end*t.width], last.scales[:end], last.facts[:end]}
	if end == 0 {
		t.projects[at.project] = blocks[:len(blocks)-1]
	}
}

// Question is an embedded prompt or query.
type Question struct {
	// Text is what was embedded.
	Text   string
	table  *table
	vector vector
}

// Similarity is the cosine with a memory, if that has a vector.
func (q *Question) Similarity(id uint32) (cosine float64, known bool) {
	t := q.table
	t.mu.RLock()
	defer t.mu.RUnlock()
	at, known := t.locations[id]
	if !known {
		return 0, false
	}
	b, row := t.projects[at.project][at.row/blockRows], int(at.row%blockRows)
	return vector{b.numbers[row*t.width:], b.scales[row]}.cosine(q.vector), true
}

// Neighbours are the memories nearest to a question, and how near the rest are.
// Models differ widely in their cosines, so only the comparison means anything.
type Neighbours struct {
	*Question
	// Hits are scored by cosine, best first.
	Hits []index.Hit
	// Usual and Spread are the mean and standard deviation of the cosines with
	// all but the nearest few, and with the built-in references. Spread is never
	// below the model's own, or a question that is near to nothing would overrate small differences.
	Usual, Spread float64
	// Decoy is the highest cosine with a built-in text that names no subject.
	Decoy float64
}

const (
	// outliers are left out of what is usual, since they may be the answer.
	outliers = 8
	// leastSpread is a few times the error of quantising.
	leastSpread = 0.01
)

// Nearest compares the question with the memories of the projects that pass,
// or of all for nil, and returns the best that weigh lets through.
func (q *Question) Nearest(limit int, projects func(uint32) bool, weigh func(index.Facts) float64) *Neighbours {
	t := q.table
	n := &Neighbours{Question: q}
	limit = max(limit, outliers)
	var all moments
	floor := math.Inf(-1)
	trim := func() {
		slices.SortFunc(n.Hits, func(a, b index.Hit) int {
			return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Time, a.Time), cmp.Compare(b.ID, a.ID))
		})
		if len(n.Hits) >= limit {
			n.Hits = n.Hits[:limit]
			floor = n.Hits[limit-1].Score
		}
	}
	var dots [blockRows]int32
	read := func(b *block) {
		kernel.DotInt8(dots[:len(b.scales)], q.vector.numbers, b.numbers)
		for row, scale := range b.scales {
			cosine := float64(float32(dots[row]) * scale * q.vector.scale)
			all.add(cosine, 1)
			if cosine >= floor && b != &t.references && weigh(b.facts[row]) > 0 {
				n.Hits = append(n.Hits, index.Hit{Facts: b.facts[row], Score: cosine})
				if len(n.Hits) >= 4*limit {
					trim()
				}
			}
		}
	}
	read(&t.references)
	for _, v := range t.routine {
		n.Decoy = max(n.Decoy, v.cosine(q.vector))
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	for project, blocks := range t.projects {
		if projects != nil && !projects(project) {
			continue
		}
		for _, b := range blocks {
			read(b)
		}
	}
	trim()
	for _, hit := range n.Hits[:min(len(n.Hits), outliers)] {
		all.add(hit.Score, -1)
	}
	n.Usual, n.Spread = all.mean(), max(all.deviation(), t.spread)
	return n
}
