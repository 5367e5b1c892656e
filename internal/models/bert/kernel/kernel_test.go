package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// both holds the portable routines and this processor's to one definition, on
// the same numbers.
func both(t *testing.T, test func(*testing.T, *rand.Rand)) {
	defer func() { active = fastest() }()
	for _, active = range []routines{portable, fastest()} {
		t.Run(active.name, func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}

func noise(random *rand.Rand, n int, spread float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(random.NormFloat64() * spread)
	}
	return x
}

func near(t *testing.T, got float32, want, within float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= within) {
		t.Fatalf("got %v, want %v within %v", got, want, within)
	}
}

func product(a, b []float32) (sum float64) {
	for i, v := range a {
		sum += float64(v) * float64(b[i])
	}
	return sum
}

func TestLinear(t *testing.T) {
	both(t, func(t *testing.T, random *rand.Rand) {
		var in Rows
		for _, size := range [][3]int{{1, 16, 16}, {21, 384, 48}, {5, 1536, 32}, {4, 48, 16}} {
			count, inputs, outputs := size[0], size[1], size[2]
			x, weights, bias := noise(random, count*inputs, 3), noise(random, outputs*inputs, 0.1), noise(random, outputs, 1)
			if count > 3 {
				// The largest sum, the largest element, and nothing at all.
				copy(x, weights[:inputs])
				clear(x[inputs : 3*inputs])
				x[inputs] = -1e6
			}
			in.Reset(count, inputs)
			for r := range count {
				in.Set(r, x[r*inputs:])
			}
			out := make([]float32, RoundUp(count, TileRows)*outputs+1)
			NewLinear(weights, bias).Apply(out, &in)
			near(t, out[len(out)-1], 0, 0)
			for i, got := range out[:count*outputs] {
				row, column := x[i/outputs*inputs:][:inputs], weights[i%outputs*inputs:][:inputs]
				near(t, got, product(row, column)+float64(bias[i%outputs]), 6e-5*math.Sqrt(product(row, row)*product(column, column)))
			}
		}
	})
}

func TestRowsComeBack(t *testing.T) {
	both(t, func(t *testing.T, random *rand.Rand) {
		var rows Rows
		x, got := noise(random, 64, 1), make([]float32, 64)
		rows.Reset(3, 64)
		rows.Set(2, x)
		rows.Get(2, got)
		for i := range x {
			near(t, got[i], float64(x[i]), 0.51*math.Sqrt(product(x, x))/length)
		}
	})
}

func TestMultiply(t *testing.T) {
	both(t, func(t *testing.T, random *rand.Rand) {
		const rows, columns = 7, 32
		for _, depth := range []int{1, 2, 33} {
			a, b, out := Grid{noise(random, 8*40, 1), 40}, Grid{noise(random, depth*35, 1), 35}, Grid{make([]float32, 8*37), 37}
			Multiply(out, a, b, rows, depth, columns)
			for i, got := range out.Data[:rows*out.Stride] {
				var want float64
				for k := 0; k < depth && i%out.Stride < columns; k++ {
					want += float64(a.Data[i/out.Stride*a.Stride+k] * b.Data[k*b.Stride+i%out.Stride])
				}
				near(t, got, want, 1e-5)
			}
		}
	})
}

func TestAddNorm(t *testing.T) {
	both(t, func(t *testing.T, random *rand.Rand) {
		for _, n := range []int{16, 384} {
			x, y, gain, bias := noise(random, n, 2), noise(random, n, 2), noise(random, n, 1), noise(random, n, 1)
			var mean, square float64
			for i := range x {
				x[i] += 50
				mean += float64(x[i]+y[i]) / float64(n)
				square += math.Pow(float64(x[i]+y[i]), 2) / float64(n)
			}
			got := slices.Clone(x)
			AddNorm(got, y, gain, bias, 0.5)
			for i := range x {
				near(t, got[i], (float64(x[i]+y[i])-mean)/math.Sqrt(square-mean*mean+0.5)*float64(gain[i])+float64(bias[i]), 1e-4)
			}
		}
	})
}

func TestGELU(t *testing.T) {
	both(t, func(t *testing.T, random *rand.Rand) {
		x := append(noise(random, 4090, 3), 0, 1e-30, 50, -50, 1e30, -1e30)
		got := slices.Clone(x)
		GELU(got)
		for i, v := range x {
			near(t, got[i], float64(v)*math.Erfc(-float64(v)/math.Sqrt2)/2, 3e-6)
		}
	})
}

func TestSoftmax(t *testing.T) {
	both(t, func(t *testing.T, random *rand.Rand) {
		for n := 1; n < 70; n++ {
			x := noise(random, 80, float64(n*n)/8)
			got := slices.Clone(x)
			Softmax(got, n, 0.25)
			for i := range n {
				var sum float64
				for _, v := range x[:n] {
					sum += math.Exp(float64(v-x[i]) / 4)
				}
				near(t, got[i], 1/sum, 1e-5)
			}
		}
	})
}

func TestDotInt8(t *testing.T) {
	both(t, func(t *testing.T, random *rand.Rand) {
		for _, size := range [][2]int{{0, 16}, {3, 0}, {3, 5}, {2050, 16}, {9, 100}, {5, 384}} {
			count, width := size[0], size[1]
			query, rows := make([]int8, width), make([]int8, count*width)
			for i := range query {
				query[i] = int8(random.Int())
			}
			for i := range rows {
				rows[i] = int8(random.Int())
			}
			copy(query, []int8{-128, -128})
			copy(rows, []int8{-128, -128})
			got := slices.Repeat([]int32{7}, count)
			DotInt8(got, query, rows)
			for i := range got {
				want := 0
				for j, q := range query {
					want += int(q) * int(rows[i*width+j])
				}
				if int(got[i]) != want {
					t.Fatalf("row %d of %v: got %d, want %d", i, size, got[i], want)
				}
			}
		}
	})
}

func TestQuantizeInt8(t *testing.T) {
	got := make([]int8, 4)
	if scale := QuantizeInt8(got, []float32{-254, 0, 5.2, 100}); scale != 2 || !slices.Equal(got, []int8{-127, 0, 3, 50}) {
		t.Errorf("got %v times %v", got, scale)
	}
	if scale := QuantizeInt8(got, make([]float32, 4)); scale != 0 || !slices.Equal(got, make([]int8, 4)) {
		t.Errorf("zeros became %v times %v", got, scale)
	}
}

func TestWrongSizesNeverReachTheAssembly(t *testing.T) {
	floats := func(n int) []float32 { return make([]float32, n) }
	var rows Rows
	rows.Reset(1, 16)
	for name, call := range map[string]func(){
		"ragged":       func() { GELU(floats(17)) },
		"empty":        func() { GELU(nil) },
		"short gain":   func() { AddNorm(floats(16), floats(16), floats(15), floats(16), 0) },
		"no padding":   func() { Softmax(floats(3), 3, 1) },
		"short rows":   func() { DotInt8(make([]int32, 2), make([]int8, 16), make([]int8, 31)) },
		"short result": func() { NewLinear(floats(256), floats(16)).Apply(floats(63), &rows) },
		"other width":  func() { NewLinear(floats(512), floats(16)).Apply(floats(64), &rows) },
		"short grid":   func() { Multiply(Grid{floats(64), 16}, Grid{floats(7), 2}, Grid{floats(32), 16}, 1, 2, 16) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
