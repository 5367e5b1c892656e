//go:build (amd64 || arm64) && !purego

package kernel

import (
	"math"
	"runtime"

	"golang.org/x/sys/cpu"
)

func fastest() routines {
	simd := routines{"neon", intTile, floatTile, add, squares, affine, round, largest, exp2, scale, gelu, dots}
	if runtime.GOARCH == "amd64" {
		if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
			return portable
		}
		simd.name = "avx2"
	}
	return simd
}

// exp2Terms is the Taylor series of 2^x, highest power first, and then the
// floor. For |x| <= 0.5 it is off by at most 4 parts in a million.
//
//nolint:unused // read by the assembly
var exp2Terms = [8]float32{ln2 * ln2 * ln2 * ln2 * ln2 / 120, ln2 * ln2 * ln2 * ln2 / 24, ln2 * ln2 * ln2 / 6, ln2 * ln2 / 2, ln2, 1, lowestPower}

// geluTerms is p, highest power first, and then -0.5. The normal distribution's
// tail beyond t is 0.5 / p(t)^16 (Abramowitz and Stegun, 26.2.19), which makes
// GELU(x) = max(x, 0) - 0.5 |x| / p(|x|)^16.
//
//nolint:unused // read by the assembly
var geluTerms = [8]float32{0.0000053830, 0.0000488906, 0.0000380036, 0.0032776263, 0.0211410061, 0.0498673470, 1, -0.5}

const ln2 = math.Ln2 //nolint:unused // as above

func intTile(out []float32, stride int, rows, panel, ahead []int16, rowScales, columnScales, bias []float32)
func floatTile(out []float32, outStride int, a []float32, aStride int, bs []float32, bStride, depth int)
func add(x, y []float32) float32
func squares(x []float32, mean float32) float32
func affine(x, gain, bias []float32, mean, scale float32)
func round(out []int16, x []float32, scale float32)
func largest(x []float32) float32
func exp2(x []float32, top, scale float32) float32
func scale(x []float32, by float32)
func gelu(x []float32)
func dots(out []int32, query, rows []int8, stride int)
