package bert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"aforesaid/internal/models/bert/kernel"
)

const largestHeader = 16 << 20

// tensors reads a safetensors file: the length of a header, the header in JSON,
// and then little-endian numbers.
type tensors struct {
	data    *io.SectionReader
	entries map[string]tensorEntry
	raw     []byte
}

type tensorEntry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

func openTensors(file io.ReaderAt, size int64) (*tensors, error) {
	var prefix [8]byte
	if _, err := file.ReadAt(prefix[:], 0); err != nil {
		return nil, fmt.Errorf("it is too short: %w", err)
	}
	if string(prefix[:]) == "version " {
		return nil, errors.New("it is a Git LFS pointer, not the weights")
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	if length > largestHeader || int64(length) > size-8 {
		return nil, errors.New("it does not start with a safetensors header")
	}
	start := 8 + int64(length)
	t := &tensors{data: io.NewSectionReader(file, start, size-start)}
	if err := json.NewDecoder(io.NewSectionReader(file, 8, int64(length))).Decode(&t.entries); err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	for name, entry := range t.entries {
		from, to := entry.Offsets[0], entry.Offsets[1]
		if from < 0 || to < from || to > t.data.Size() {
			return nil, fmt.Errorf("it is cut short: the tensor %.80q lies outside it", name)
		}
	}
	return t, nil
}

func (t *tensors) has(name string) bool {
	_, ok := t.entries[name]
	return ok
}

// check returns the bytes in one number. After it, the shape is known to fit
// the file, and so is safe to allocate.
func (t *tensors) check(name string, shape ...int) (width int, err error) {
	entry, ok := t.entries[name]
	if !ok {
		return 0, fmt.Errorf("it lacks the tensor %s", name)
	}
	if !slices.Equal(entry.Shape, shape) {
		return 0, fmt.Errorf("the tensor %s has the shape %v, where config.json implies %v", name, entry.Shape, shape)
	}
	width = map[string]int{"F32": 4, "F16": 2, "BF16": 2}[entry.Type]
	if width == 0 {
		return 0, fmt.Errorf("the tensor %s holds %.20q; F32, F16 and BF16 are supported", name, entry.Type)
	}
	size := int64(width)
	for _, n := range shape {
		size *= int64(n)
	}
	if size != entry.Offsets[1]-entry.Offsets[0] {
		return 0, fmt.Errorf("the size of the tensor %s does not match its shape", name)
	}
	return width, nil
}

// read fills out from a checked tensor, after skipping some of its numbers.
func (t *tensors) read(name string, width, skip int, out []float32) error {
	entry := t.entries[name]
	t.raw = kernel.Resize(t.raw, len(out)*width)
	if _, err := t.data.ReadAt(t.raw, entry.Offsets[0]+int64(skip)*int64(width)); err != nil {
		return fmt.Errorf("reading the tensor %s: %w", name, err)
	}
	isBF16 := entry.Type == "BF16"
	for i := range out {
		var bits uint32
		switch {
		case width == 4:
			bits = binary.LittleEndian.Uint32(t.raw[4*i:])
		case isBF16:
			bits = uint32(binary.LittleEndian.Uint16(t.raw[2*i:])) << 16
		default:
			bits = widenHalf(binary.LittleEndian.Uint16(t.raw[2*i:]))
		}
		const infinite = 0x7f800000
		if bits&infinite == infinite {
			return fmt.Errorf("the tensor %s holds a number that is not finite", name)
		}
		out[i] = math.Float32frombits(bits)
	}
	return nil
}

// widenHalf turns the bits of a 16-bit float into those of a 32-bit one.
func widenHalf(half uint16) uint32 {
	if half&0x7c00 == 0x7c00 {
		return math.Float32bits(float32(math.Inf(1)))
	}
	// The multiplication corrects the exponent's bias, for denormals too.
	return uint32(half&0x8000)<<16 | math.Float32bits(math.Float32frombits(uint32(half&0x7fff)<<13)*0x1p112)
}
