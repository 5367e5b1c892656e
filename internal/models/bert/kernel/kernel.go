// Package kernel is the arithmetic of a transformer and of a vector scan, in
// AVX2 or NEON where the processor has them, and otherwise in plain Go.
// A slice that is too short panics before any assembly sees it.
package kernel

import "math"

// Lanes divides the length of every vector given to this package, except where
// a function says otherwise.
const Lanes = 16

// TileRows is how many rows are multiplied at once. The matrices on the left
// of a product, and the results, need room for a multiple of it.
const TileRows = 4

// routines are the inner loops. They check nothing, and no length is zero.
type routines struct {
	name string
	// intTile sets TileRows by Lanes numbers of out, whose rows lie stride apart,
	// to rows × panel, scaled and biased. It may fetch a quarter of a panel's
	// length of ahead into the cache.
	intTile func(out []float32, stride int, rows, panel, ahead []int16, rowScales, columnScales, bias []float32)
	// floatTile sets a tile of out to a × b, where a has depth columns.
	floatTile func(out []float32, outStride int, a []float32, aStride int, b []float32, bStride, depth int)
	// add adds y to x, and returns the sum of the result.
	add func(x, y []float32) float32
	// squares sums the squared distances from mean.
	squares func(x []float32, mean float32) float32
	// affine sets x to (x - mean) * scale * gain + bias.
	affine  func(x, gain, bias []float32, mean, scale float32)
	round   func(out []int16, x []float32, scale float32)
	largest func(x []float32) float32
	// exp2 raises 2 to each (x - top) * scale, and returns the sum.
	exp2  func(x []float32, top, scale float32) float32
	scale func(x []float32, by float32)
	gelu  func(x []float32)
	// dots multiplies query by the start of rows that lie stride apart.
	dots func(out []int32, query, rows []int8, stride int)
}

var active = fastest()

// Name says which instructions are in use: "avx2", "neon" or "portable".
func Name() string { return active.name }

// RoundUp returns the first multiple of step that is at least n.
func RoundUp(n, step int) int { return (n + step - 1) / step * step }

func checkLength(n int) {
	if n <= 0 || n%Lanes != 0 {
		panic("kernel: a length is not a positive multiple of Lanes")
	}
}

// AddNorm sets x to the layer normalisation of x + y.
func AddNorm(x, y, gain, bias []float32, epsilon float32) {
	n := len(x)
	checkLength(n)
	mean := active.add(x, y[:n]) / float32(n)
	variance := active.squares(x, mean) / float32(n)
	active.affine(x, gain[:n], bias[:n], mean, float32(1/math.Sqrt(float64(variance+epsilon))))
}

// GELU applies the exact activation, not its tanh approximation.
func GELU(x []float32) {
	checkLength(len(x))
	active.gelu(x)
}

// Softmax turns x[:n], times a positive scale, into weights that sum to 1.
// n is any positive number; x is overwritten up to the next multiple of Lanes.
func Softmax(x []float32, n int, scale float32) {
	x = x[:RoundUp(n, Lanes)]
	checkLength(len(x))
	for i := n; i < len(x); i++ {
		x[i] = -math.MaxFloat32
	}
	active.scale(x, 1/active.exp2(x, active.largest(x), scale*math.Log2E))
}

// Grid is a matrix whose rows start Stride numbers apart.
type Grid struct {
	Data   []float32
	Stride int
}

// Multiply sets out to a × b, where a is rows by depth and b is depth by
// columns. depth is any positive number.
func Multiply(out, a, b Grid, rows, depth, columns int) {
	checkLength(columns)
	rows = RoundUp(rows, TileRows)
	if depth <= 0 || out.Stride < columns || a.Stride < depth || b.Stride < columns {
		panic("kernel: rows overlap or are empty")
	}
	_, _, _ = out.Data[(rows-1)*out.Stride+columns-1], a.Data[(rows-1)*a.Stride+depth-1], b.Data[(depth-1)*b.Stride+columns-1]
	for c := 0; c < columns; c += Lanes {
		for r := 0; r < rows; r += TileRows {
			active.floatTile(out.Data[r*out.Stride+c:], out.Stride, a.Data[r*a.Stride:], a.Stride, b.Data[c:], b.Stride, depth)
		}
	}
}
