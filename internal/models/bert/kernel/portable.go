package kernel

import (
	"math"
	"slices"
)

// lowestPower keeps exp2 clear of denormal numbers, which are slow.
const lowestPower = -60

var portable = routines{
	name: "portable",
	intTile: func(out []float32, stride int, rows, panel, _ []int16, rowScales, columnScales, bias []float32) {
		width := len(rows) / TileRows
		r0, r1, r2, r3 := rows[:width], rows[width:][:width], rows[2*width:][:width], rows[3*width:][:width]
		for c := range Lanes {
			var s0, s1, s2, s3 int32
			for i := 1; i < len(r0); i += 2 {
				pair := (*[2]int16)(panel[(i-1)*Lanes+2*c:])
				even, odd := int32(pair[0]), int32(pair[1])
				s0 += int32(r0[i-1])*even + int32(r0[i])*odd
				s1 += int32(r1[i-1])*even + int32(r1[i])*odd
				s2 += int32(r2[i-1])*even + int32(r2[i])*odd
				s3 += int32(r3[i-1])*even + int32(r3[i])*odd
			}
			for r, sum := range [...]int32{s0, s1, s2, s3} {
				out[r*stride+c] = float32(sum)*rowScales[r]*columnScales[c] + bias[c]
			}
		}
	},
	floatTile: func(out []float32, outStride int, a []float32, aStride int, b []float32, bStride, depth int) {
		r0, r1, r2, r3 := a[:depth], a[aStride:][:depth], a[2*aStride:][:depth], a[3*aStride:][:depth]
		for c := range Lanes {
			var s0, s1, s2, s3 float32
			for i := range r0 {
				v := b[i*bStride+c]
				s0, s1, s2, s3 = s0+r0[i]*v, s1+r1[i]*v, s2+r2[i]*v, s3+r3[i]*v
			}
			out[c], out[outStride+c], out[2*outStride+c], out[3*outStride+c] = s0, s1, s2, s3
		}
	},
	add: func(x, y []float32) (sum float32) {
		for i := range x {
			x[i] += y[i]
			sum += x[i]
		}
		return sum
	},
	squares: func(x []float32, mean float32) (sum float32) {
		for _, v := range x {
			sum += (v - mean) * (v - mean)
		}
		return sum
	},
	affine: func(x, gain, bias []float32, mean, scale float32) {
		for i, v := range x {
			x[i] = (v-mean)*scale*gain[i] + bias[i]
		}
	},
	round: func(out []int16, x []float32, scale float32) {
		for i, v := range x {
			out[i] = int16(math.RoundToEven(float64(float32(v * scale))))
		}
	},
	largest: slices.Max[[]float32],
	exp2: func(x []float32, top, scale float32) (sum float32) {
		for i, v := range x {
			x[i] = float32(math.Exp(math.Ln2 * float64(max((v-top)*scale, lowestPower))))
			sum += x[i]
		}
		return sum
	},
	scale: func(x []float32, by float32) {
		for i := range x {
			x[i] *= by
		}
	},
	gelu: func(x []float32) {
		for i, v := range x {
			x[i] = v / 2 * float32(1+math.Erf(float64(v)/math.Sqrt2))
		}
	},
	dots: func(out []int32, query, rows []int8, stride int) {
		for i := range out {
			out[i] = dot(query, rows[i*stride:])
		}
	},
}

func dot(query, row []int8) (sum int32) {
	row = row[:len(query)]
	for i, q := range query {
		sum += int32(q) * int32(row[i])
	}
	return sum
}
