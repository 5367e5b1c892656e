package transcript

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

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

// isArchive reports whether head begins a Zstandard frame, or a skippable one.
func isArchive(head []byte) bool {
	return len(head) == 4 && (string(head) == "\x28\xb5\x2f\xfd" || head[0]&0xf0 == 0x50 && string(head[1:]) == "\x2a\x4d\x18")
}

// A version names a file as it was at one time.
type version struct {
	path           string
	identity       uint64
	size, modified int64
}

// An archive gives random access to a compressed file's text. It is fast only
// going forward, so it is kept between calls of Read; the file is not kept open.
type archive struct {
	version version
	input   archiveInput
	decoder *zstd.Decoder
	// window holds the text from start on. What is before floor may be dropped.
	window       []byte
	start, floor int64
	expiry       *time.Timer
}

type archiveInput struct {
	file io.ReaderAt
	at   int64
}

func (in *archiveInput) Read(buf []byte) (int, error) {
	n, err := in.file.ReadAt(buf, in.at)
	in.at += int64(n)
	if n > 0 {
		return n, nil
	}
	return 0, err
}

func (a *archive) rewind() (err error) {
	a.input.at, a.start, a.window = 0, 0, nil
	// With no concurrency the decoder starts no goroutine, and needs no Close.
	a.decoder, err = zstd.NewReader(&a.input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxWindow))
	return err
}

// measure checks the whole archive, and returns the length of its text.
func (a *archive) measure() (int64, error) {
	if err := a.rewind(); err != nil {
		return 0, err
	}
	n, err := io.Copy(io.Discard, io.LimitReader(a.decoder, maxUnpacked+1))
	a.decoder = nil
	if n > maxUnpacked {
		return 0, fmt.Errorf("it holds more than %d GB", maxUnpacked>>30)
	}
	return n, err
}

// ReadAt gives the bytes of the text at an offset.
func (a *archive) ReadAt(buf []byte, at int64) (int, error) {
	if a.decoder == nil || at < a.start {
		if err := a.rewind(); err != nil {
			return 0, err
		}
	}
	if drop := min(at, a.floor) - a.start; drop > 0 {
		held := min(drop, int64(len(a.window)))
		a.window = slices.Delete(a.window, 0, int(held))
		if _, err := io.CopyN(io.Discard, a.decoder, drop-held); err != nil {
			return 0, err
		}
		a.start += drop
	}
	from, have := int(at-a.start), len(a.window)
	if need := from + len(buf) - have; need > 0 {
		a.window = slices.Grow(a.window, need)
		n, err := io.ReadFull(a.decoder, a.window[have:have+need])
		if a.window = a.window[:have+n]; err != nil {
			return 0, err
		}
	}
	return copy(buf, a.window[from:]), nil
}

// unpack makes an archive read as its text. One that is still being written
// reads as empty. saved spares a second check of the same file.
func (s *source) unpack(path string, saved *state) error {
	v := version{path, s.identity(), s.info.Size(), s.info.ModTime().UnixNano()}
	a := parked.take(v)
	a.input.file = s.file
	size := saved.Unpacked
	if size > 0 && saved.Identity == v.identity && saved.Size == v.size && saved.Modified == v.modified {
		a.floor = saved.Offset - lookBack
	} else {
		var err error
		if size, err = a.measure(); errors.Is(err, io.ErrUnexpectedEOF) {
			size, s.unfinished = 0, true
		} else if err != nil {
			return fmt.Errorf("%s cannot be decompressed (%w); unpack it with `zstd -d` to have it read", path, err)
		}
		a.floor, *saved = 0, state{}
	}
	s.archive, s.text, s.size = a, a, size
	return nil
}

// parking holds the few archives that are part read, each for a short while.
type parking struct {
	mu   sync.Mutex
	list []*archive
}

var parked parking

const maxParked, parkingTime = 4, time.Minute

// take returns the archive for v, which is then the caller's alone.
func (p *parking) take(v version) *archive {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.list, func(a *archive) bool { return a.version == v })
	if i < 0 {
		return &archive{version: v}
	}
	a := p.list[i]
	a.expiry.Stop()
	p.list = slices.Delete(p.list, i, i+1)
	return a
}

func (p *parking) put(a *archive) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.list) == maxParked {
		p.list[0].expiry.Stop()
		p.list = slices.Delete(p.list, 0, 1)
	}
	v := a.version
	a.expiry = time.AfterFunc(parkingTime, func() { p.take(v) })
	p.list = append(p.list, a)
}
