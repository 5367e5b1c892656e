package kernel

import "math"

// length is the Euclidean length of a row of 16-bit integers. No element can
// exceed it and, by Cauchy-Schwarz, no dot product of two rows can exceed its
// square, so 32-bit sums never overflow. Such integers multiply faster than
// floats, take half the memory, and err by about 1 part in 5,000.
const length = 32700

// Rows is a matrix of 16-bit integers with a scale for each row.
type Rows struct {
	width  int
	values []int16
	scales []float32
}

// Reset makes room for count rows, and reuses the memory that r has.
func (r *Rows) Reset(count, width int) {
	checkLength(width)
	count = RoundUp(count, TileRows)
	r.width = width
	r.values = Resize(r.values, count*width)
	r.scales = Resize(r.scales, count)
}

// Resize returns n elements of any value, in the memory of s if that is enough.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

// Set stores the start of x as row i.
func (r *Rows) Set(i int, x []float32) {
	x = x[:r.width]
	// The floor keeps a row of zeros from being divided by zero.
	scale := float32(max(math.Sqrt(float64(active.squares(x, 0))), 1e-15) / length)
	r.scales[i] = scale
	active.round(r.values[i*r.width:][:r.width], x, 1/scale)
}

// Get writes row i to the start of out.
func (r *Rows) Get(i int, out []float32) {
	scale := r.scales[i]
	for j, v := range r.values[i*r.width:][:r.width] {
		out[j] = float32(v) * scale
	}
}

// Linear is a dense layer. Its weights lie in panels of Lanes outputs, and in a
// panel each pair of inputs has its two weights for every output in turn.
type Linear struct {
	inputs       int
	panels       []int16
	scales, bias []float32
}

// NewLinear packs weights, which has a row for each number in bias.
func NewLinear(weights, bias []float32) *Linear {
	checkLength(len(bias))
	inputs := len(weights) / len(bias)
	l := &Linear{inputs, make([]int16, len(weights)), make([]float32, len(bias)), bias}
	var row Rows
	row.Reset(1, inputs)
	for out := range bias {
		row.Set(0, weights[out*inputs:])
		l.scales[out] = row.scales[0]
		column := l.panels[out/Lanes*Lanes*inputs+out%Lanes*2:]
		for i := 0; i < inputs; i += 2 {
			column[i*Lanes], column[i*Lanes+1] = row.values[i], row.values[i+1]
		}
	}
	return l
}

// Apply writes a row of outputs to out for each row of in, padding included.
func (l *Linear) Apply(out []float32, in *Rows) {
	if in.width != l.inputs {
		panic("kernel: the rows do not fit the layer")
	}
	outputs, size := len(l.bias), Lanes*l.inputs
	out = out[:len(in.scales)*outputs]
	for c := 0; c < outputs; c += Lanes {
		panel := l.panels[c*l.inputs:][:size]
		next := l.panels[min(c+Lanes, outputs-Lanes)*l.inputs:]
		for r := 0; r < len(in.scales); r += TileRows {
			// The first four tiles each fetch a quarter of the next panel.
			ahead := next[min(r/TileRows, 3)*size/4:]
			active.intTile(out[r*outputs+c:], outputs, in.values[r*l.inputs:][:TileRows*l.inputs], panel, ahead, in.scales[r:], l.scales[c:], l.bias[c:])
		}
	}
}
