package memory

import (
	"bytes"
	"io/fs"
	"os"
	"sync"

	"aforesaid/internal/base/worker"
	"aforesaid/internal/store"
	"aforesaid/transcript"
)

// An import is bound by its one writer. So while a step is stored, another core
// reads what the next one will need.

// A batch is a part of a transcript, with its commands read.
type batch struct {
	transcript.Batch
	verdicts verdicts
}

func readBatch(path string, from transcript.Cursor) (batch, error) {
	read, err := transcript.Read(path, from)
	return batch{read, readCommands(read.Entries)}, err
}

// earlyRead is a part of a transcript that was read before its step.
type earlyRead struct {
	from  transcript.Cursor
	info  fs.FileInfo
	batch batch
}

// earlyReads is safe for concurrent use.
type earlyReads struct {
	mu     sync.Mutex
	byPath map[string]earlyRead
}

// read is readBatch, for a file that info describes as it is now.
func (e *earlyReads) read(path string, info fs.FileInfo, from transcript.Cursor) (batch, error) {
	e.mu.Lock()
	early, found := e.byPath[path]
	delete(e.byPath, path)
	e.mu.Unlock()
	if found && early.from.Offset == from.Offset && bytes.Equal(early.from.State, from.State) &&
		os.SameFile(early.info, info) && early.info.Size() == info.Size() && early.info.ModTime().Equal(info.ModTime()) {
		return early.batch, nil
	}
	return readBatch(path, from)
}

// fill reads a step's worth of the files, in place of what it held. It stops at any
// trouble, which the step itself will meet and report.
func (e *earlyReads) fill(files []store.File) {
	reads := map[string]earlyRead{}
	var size stepSize
	for _, file := range files {
		worker.GiveWay()
		early, err := readEarly(file)
		if err != nil {
			break
		}
		reads[file.Path] = early
		if size.add(early.batch, early.batch.Next.Offset-file.Offset); size.isFull() {
			break
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.byPath = reads
}

func readEarly(file store.File) (early earlyRead, err error) {
	defer catchReader(&err)
	early.from = transcript.Cursor{Offset: file.Offset, State: file.State}
	if early.info, err = os.Stat(file.Path); err == nil {
		early.batch, err = readBatch(file.Path, early.from)
	}
	return early, err
}

// nextFiles returns where reading goes on after a step's last portion: in that
// file, or else in the plain transcripts at the start of rest.
func nextFiles(v store.View, last portion, rest []Source) (files []store.File, err error) {
	const mostFiles = 32
	isPlain := func(path string) bool {
		_, session := transcript.SplitPath(path)
		return session == "" && !transcript.HoldsSessions(path)
	}
	if last.batch.More && isPlain(last.path) {
		files = append(files, last.after)
	}
	for _, source := range rest {
		if source.Offered || !isPlain(source.Path) || len(files) == mostFiles {
			break
		}
		file, err := v.File(source.Path)
		if err != nil {
			return nil, err
		}
		file.Path = source.Path
		files = append(files, file)
	}
	return files, nil
}

// stepSize adds up what a step has read.
type stepSize struct {
	bytes   int64
	entries int
	// cut is set once a file has more than was read.
	cut bool
}

func (s *stepSize) add(b batch, bytes int64) {
	s.bytes, s.entries, s.cut = s.bytes+bytes, s.entries+len(b.Entries), s.cut || b.More
}

func (s *stepSize) isFull() bool { return s.cut || s.bytes >= StepBytes || s.entries >= StepEntries }
