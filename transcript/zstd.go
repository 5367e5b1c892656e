package transcript

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
)

const (
	// maxWindow is what the zstd command accepts without being told to.
	maxWindow = 128 << 20
	// maxUnpacked bounds the time that one small file can cost.
	maxUnpacked = 16 << 30
	// lookBack is how much is kept behind the cursor, for rereading records.
	lookBack = 2 * chunkSize
)

// isZstd reports whether head begins a Zstandard frame, or a skippable one.
func isZstd(head []byte) bool {
	return len(head) == 4 && (string(head) == "\x28\xb5\x2f\xfd" || head[0]&0xf0 == 0x50 && string(head[1:]) == "\x2a\x4d\x18")
}

// A zstdFile gives random access to a compressed file's text. It is fast only
// going forward, so it is kept between calls of Read; the file is not kept open.
type zstdFile struct {
	input   zstdInput
	decoder *zstd.Decoder
	// window holds the text from start on. What is before floor may be dropped.
	window       []byte
	start, floor int64
}

// zstdInput keeps its place when the file is opened anew.
type zstdInput struct {
	file io.ReaderAt
	at   int64
}

func (in *zstdInput) Read(buf []byte) (int, error) {
	n, err := in.file.ReadAt(buf, in.at)
	in.at += int64(n)
	if n > 0 {
		return n, nil
	}
	return 0, err
}

func (z *zstdFile) rewind() (err error) {
	z.input.at, z.start, z.window = 0, 0, nil
	// With no concurrency the decoder starts no goroutine, and needs no Close.
	z.decoder, err = zstd.NewReader(&z.input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxWindow))
	return err
}

// measure checks the whole file, and returns the length of its text.
func (z *zstdFile) measure() (int64, error) {
	if err := z.rewind(); err != nil {
		return 0, err
	}
	n, err := io.Copy(io.Discard, io.LimitReader(z.decoder, maxUnpacked+1))
	z.decoder = nil
	if n > maxUnpacked {
		return 0, fmt.Errorf("it holds more than %d GB", maxUnpacked>>30)
	}
	return n, err
}

// ReadAt gives the bytes of the text at an offset.
func (z *zstdFile) ReadAt(buf []byte, at int64) (int, error) {
	if z.decoder == nil || at < z.start {
		if err := z.rewind(); err != nil {
			return 0, err
		}
	}
	if drop := min(at, z.floor) - z.start; drop > 0 {
		held := min(drop, int64(len(z.window)))
		z.window = slices.Delete(z.window, 0, int(held))
		if _, err := io.CopyN(io.Discard, z.decoder, drop-held); err != nil {
			return 0, err
		}
		z.start += drop
	}
	from, have := int(at-z.start), len(z.window)
	if need := from + len(buf) - have; need > 0 {
		z.window = slices.Grow(z.window, need)
		n, err := io.ReadFull(z.decoder, z.window[have:have+need])
		z.window = z.window[:have+n]
		if err != nil {
			return 0, err
		}
	}
	return copy(buf, z.window[from:]), nil
}

// unpack makes a compressed file read as its text. One that is still being written
// reads as empty. saved spares a second check of the same file.
func (s *source) unpack(path string, saved *state) error {
	v := s.version(path)
	z := partlyRead.take(v)
	z.input.file = s.file
	size := saved.Unpacked
	if size > 0 && saved.Identity == v.identity && saved.Size == v.size && saved.Modified == v.modified {
		z.floor = saved.Offset - lookBack
	} else {
		var err error
		if size, err = z.measure(); errors.Is(err, io.ErrUnexpectedEOF) {
			size, s.unfinished = 0, true
		} else if err != nil {
			return fmt.Errorf("%s cannot be decompressed (%w); unpack it with `zstd -d` to have it read", path, err)
		}
		z.floor = 0
		if saved.Offset > 0 { // it is another file now
			*saved = state{}
		}
	}
	s.zstd, s.text, s.size = z, z, size
	return nil
}

var partlyRead readerCache[zstdFile]
