package kernel

import "math"

// QuantizeInt8 fills out so that out[i] * scale is close to vector[i]. The
// vector has any length.
func QuantizeInt8(out []int8, vector []float32) (scale float32) {
	var peak float64
	for _, v := range vector {
		peak = max(peak, math.Abs(float64(v)))
	}
	if peak == 0 {
		clear(out[:len(vector)])
		return 0
	}
	for i, v := range vector {
		out[i] = int8(math.RoundToEven(float64(v) * 127 / peak))
	}
	return float32(peak / 127)
}

// DotInt8 sets out[i] to the dot product of query and the i-th run of
// len(query) numbers in rows. The query has any length below 131,072.
func DotInt8(out []int32, query, rows []int8) {
	// Assembly cannot be preempted, so a long call would stall the collector.
	const rowsPerCall = 1024
	width := len(query)
	body := width - width%Lanes
	rows = rows[:len(out)*width]
	if body == 0 {
		clear(out)
	}
	for i := 0; body > 0 && i < len(out); i += rowsPerCall {
		active.dots(out[i:min(i+rowsPerCall, len(out))], query[:body], rows[i*width:], width)
	}
	for i := 0; body < width && i < len(out); i++ {
		out[i] += dot(query[body:], rows[i*width+body:])
	}
}
