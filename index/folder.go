package index

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bluge "github.com/blugelabs/bluge/index"
	segment "github.com/blugelabs/bluge_segment_api"

	"aforesaid/index/internal/icefile"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/worker"
)

// folder is Bluge's directory, which also checks the segments in use. They are
// mapped, so a change to one gives wrong results, or a fault in one of Bluge's
// own goroutines, and a merge would put a good checksum on the damage.
type folder struct {
	bluge.Directory
	path string
	// awaited is set while someone waits for Bluge, and awaiting announces that.
	awaited  atomic.Bool
	awaiting worker.Broadcast

	mu       sync.Mutex             // guards the rest
	segments map[string]*mappedFile // by path
	verified time.Time
	damage   error
	// failures counts the writes that have failed since a batch last got through.
	failures int
}

// A mappedFile is a segment in use.
type mappedFile struct {
	info  fs.FileInfo
	bytes []byte
}

func newFolder(path string) *folder {
	return &folder{Directory: bluge.NewFileSystemDirectory(path), path: path, segments: map[string]*mappedFile{}}
}

func fileName(kind string, id uint64) string { return fmt.Sprintf("%012x%s", id, kind) }

type closerFunc func() error

func (c closerFunc) Close() error { return c() }

func (f *folder) Load(kind string, id uint64) (*segment.Data, io.Closer, error) {
	data, closer, err := f.Directory.Load(kind, id)
	if err != nil || kind != bluge.ItemKindSegment {
		return data, closer, err
	}
	path := filepath.Join(f.path, fileName(kind, id))
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, errors.Join(err, closer.Close())
	}
	bytes, _ := data.Read(0, data.Len()) // no copy is made; on a failure, no pages are released
	f.mu.Lock()
	defer f.mu.Unlock()
	f.segments[path] = &mappedFile{info, bytes}
	return data, closerFunc(func() error {
		f.mu.Lock()
		delete(f.segments, path)
		f.mu.Unlock()
		return closer.Close()
	}), nil
}

// checkedWrite is the writing of a segment, which in a merge reads others.
type checkedWrite struct {
	bluge.WriterTo
	folder *folder
}

func (w checkedWrite) WriteTo(to io.Writer, closing chan struct{}) (n int64, err error) {
	defer w.folder.releasePagesMeanwhile()()
	err = icefile.CatchFaults(func() (err error) {
		n, err = w.WriterTo.WriteTo(&inPieces{to: to}, closing)
		return err
	})
	if damage := w.folder.verify(0); damage != nil {
		return n, damage
	}
	return n, err
}

// inPieces writes a little at a time. Linux caches a file in pieces as large as its writes, and maps
// a whole piece at the first touch, so a merge would hold some 50 MB of its segments at once. Large
// pieces suit searches, and a segment that grows past smallSegment is seldom merged again.
type inPieces struct {
	to      io.Writer
	written int
}

const smallSegment = 8 << 20

func (p *inPieces) Write(bytes []byte) (n int, err error) {
	if p.written += len(bytes); p.written > smallSegment {
		return p.to.Write(bytes)
	}
	for piece := range slices.Chunk(bytes, 64<<10) {
		written, err := p.to.Write(piece)
		if n += written; err != nil {
			return n, err
		}
	}
	return n, nil
}

// releasePagesMeanwhile keeps a long merge, which reads its segments from end to
// end, from holding them all in memory. The system's cache still has them.
func (f *folder) releasePagesMeanwhile() (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for worker.Sleep(ctx, 50*time.Millisecond) == nil {
			f.mu.Lock() // which keeps each from being unmapped meanwhile
			for _, file := range f.segments {
				releasePages(file.bytes)
			}
			f.mu.Unlock()
		}
	}()
	return stop
}

func (f *folder) Persist(kind string, id uint64, w bluge.WriterTo, closing chan struct{}) error {
	if kind == bluge.ItemKindSegment {
		w = checkedWrite{w, f}
	}
	err := f.Directory.Persist(kind, id, w, closing)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil {
		f.failures++
	}
	if errors.Is(err, ErrDamaged) {
		f.damage = err
	}
	return err
}

// verify returns ErrDamaged if a segment in use has changed. It trusts a
// result that is younger than maxAge.
func (f *folder) verify(maxAge time.Duration) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.damage != nil || time.Since(f.verified) < maxAge {
		return f.damage
	}
	f.verified = time.Now()
	for path, file := range f.segments {
		was := file.info
		now, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrPermission):
		case err != nil:
			f.damage = fmt.Errorf("%w: %w", ErrDamaged, err)
		case !os.SameFile(was, now) || was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime()) && !intact(path):
			f.damage = fmt.Errorf("%w: %s was changed while in use", ErrDamaged, path)
		default:
			file.info = now
		}
	}
	return f.damage
}

// explain says whether a batch failed through damage. Anything but a write
// that the disk refused is that.
func (f *folder) explain(err error) error {
	if damage := f.verify(0); damage != nil {
		return damage
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failures == 0 && !errors.As(err, new(syscall.Errno)) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return fmt.Errorf("write the search index: %w", err)
}

// backOff follows a failed write or merge. Bluge tries again at once, which on a
// full disk would keep a core busy.
func (f *folder) backOff(error) {
	const shortest, doublings = 100 * time.Millisecond, 12
	time.Sleep(shortest)
	awaiting := f.awaiting.Next()
	if f.awaited.Load() {
		return
	}
	f.mu.Lock()
	longer := time.After(shortest << min(f.failures, doublings))
	f.mu.Unlock()
	select {
	case <-longer:
	case <-awaiting:
	}
}

// await runs work that waits for Bluge, and keeps back-offs short meanwhile.
func (f *folder) await(work func() error) error {
	f.awaited.Store(true)
	defer f.awaited.Store(false)
	f.awaiting.Send()
	if err := work(); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures = 0
	return nil
}

// diskFull tells a disk that refuses every write from a lack of permission,
// which a new generation in a new folder can cure.
func diskFull(err error) bool { return disk.Unwritable(err) && !errors.Is(err, fs.ErrPermission) }

// makeFolder moves aside a file that has the folder's name, which may be anyone's.
func makeFolder(path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		if err := moveAside(path); err != nil {
			return err
		}
	}
	return disk.PrivateDir(path)
}

func moveAside(path string) error {
	if _, err := os.Lstat(path); err != nil {
		return nil //nolint:nilerr // nothing is in the way
	}
	for n := 1; ; n++ {
		aside := fmt.Sprintf("%s.moved-%d", path, n)
		if _, err := os.Lstat(aside); err != nil {
			return os.Rename(path, aside)
		}
	}
}
