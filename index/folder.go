package index

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	bluge "github.com/blugelabs/bluge/index"
	segment "github.com/blugelabs/bluge_segment_api"

	"aforesaid/internal/base/disk"
)

// folder is Bluge's directory, with an eye on the segments in use. They are
// mapped, so a change to one gives wrong results, or a fault in one of Bluge's
// own goroutines, and a merge would put a good checksum on the damage.
type folder struct {
	bluge.Directory
	path string

	mu       sync.Mutex // guards the rest
	segments map[string]fs.FileInfo
	mappings map[string]mapping
	verified time.Time
	damage   error
	// failures counts the writes that have failed since a batch last got through.
	failures int
	// awaited is closed while someone waits for Bluge.
	awaited chan struct{}
}

func newFolder(path string) *folder {
	return &folder{Directory: bluge.NewFileSystemDirectory(path), path: path, segments: map[string]fs.FileInfo{}, mappings: map[string]mapping{}, awaited: make(chan struct{})}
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
	f.mu.Lock()
	defer f.mu.Unlock()
	f.segments[path], f.mappings[path] = info, mappingOf(data)
	return data, closerFunc(func() error {
		f.mu.Lock()
		delete(f.segments, path)
		delete(f.mappings, path)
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
	defer w.folder.shedding()()
	err = guarded(func() (err error) {
		n, err = w.WriterTo.WriteTo(to, closing)
		return err
	})
	if damage := w.folder.verify(0); damage != nil {
		return n, damage
	}
	return n, err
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
// verdict that is younger than maxAge.
func (f *folder) verify(maxAge time.Duration) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.damage != nil || time.Since(f.verified) < maxAge {
		return f.damage
	}
	f.verified = time.Now()
	for path, was := range f.segments {
		now, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrPermission):
		case err != nil:
			f.damage = fmt.Errorf("%w: %w", ErrDamaged, err)
		case !os.SameFile(was, now) || was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime()) && !intact(path):
			f.damage = fmt.Errorf("%w: %s was changed while in use", ErrDamaged, path)
		default:
			f.segments[path] = now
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

// rest follows a failed write or merge. Bluge tries again at once, which on a
// full disk is a spin.
func (f *folder) rest(error) {
	const shortest, doublings = 100 * time.Millisecond, 12
	time.Sleep(shortest)
	f.mu.Lock()
	longer, awaited := time.After(shortest<<min(f.failures, doublings)), f.awaited
	f.mu.Unlock()
	select {
	case <-longer:
	case <-awaited:
	}
}

// hurry keeps rests short until done is called, with the outcome of the wait.
func (f *folder) hurry() (done func(error)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	select {
	case <-f.awaited: // a batch panicked
	default:
		close(f.awaited)
	}
	return func(err error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.awaited = make(chan struct{}); err == nil {
			f.failures = 0
		}
	}
}

// full tells a disk that refuses every write from files that refuse us, which
// a new generation escapes.
func full(err error) bool { return disk.Unwritable(err) && !errors.Is(err, fs.ErrPermission) }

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
