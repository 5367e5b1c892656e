package transcript

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errExportTooLarge = fmt.Errorf("its conversations come to over %d GB, which is the limit; unpack or split it, and ingest the parts", maxUnpacked>>30)

// exportParts returns the lists of conversations in an export, as UTF-8.
func exportParts(name string, file io.ReaderAt, size int64) ([]*stream, error) {
	if !isZipName(name) {
		if size > maxUnpacked {
			return nil, errExportTooLarge
		}
		return []*stream{textStream("", func() (io.Reader, error) { return io.NewSectionReader(file, 0, size), nil })}, nil
	}
	room := uint64(maxUnpacked)
	parts, err := zippedParts(file, size, &room, true)
	if err == nil && len(parts) == 0 {
		err = errors.New("this zip has no conversations.json, so it is not an export of ChatGPT's or Claude.ai's; unpack it to have other files read")
	}
	return parts, err
}

// zippedParts takes what it finds from room. The export from OpenAI's privacy portal has zips within the outer one.
func zippedParts(file io.ReaderAt, size int64, room *uint64, outer bool) (parts []*stream, err error) {
	archive, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written under those names
		return nil, fmt.Errorf("it is cut short or is not a zip (%w); download the export again", err)
	}
	for _, member := range archive.File {
		if !HasExportName(member.Name) || isZipName(member.Name) && !outer {
			continue
		}
		if member.UncompressedSize64 > *room {
			return nil, errExportTooLarge
		}
		*room -= member.UncompressedSize64
		const encrypted = 1
		if member.Flags&encrypted != 0 {
			return nil, errors.New("it has a password; unpack it, and ingest the folder")
		}
		open := func() (io.Reader, error) { return member.Open() } // it holds nothing but memory
		if !isZipName(member.Name) {
			parts = append(parts, textStream(member.Name, open))
			continue
		}
		inner, err := zippedParts(&stream{open: open}, int64(member.UncompressedSize64), room, false)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", member.Name, err)
		}
		parts = append(parts, inner...)
	}
	return parts, nil
}

// A stream gives random access to what can only be read from its start. Going back starts over.
type stream struct {
	name   string
	open   func() (io.Reader, error)
	reader io.Reader
	at     int64
}

func textStream(name string, open func() (io.Reader, error)) *stream {
	return &stream{name: name, open: func() (io.Reader, error) {
		raw, err := open()
		return transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), err
	}}
}

func (s *stream) ReadAt(buf []byte, at int64) (n int, err error) {
	if s.reader == nil || at < s.at {
		reader, err := s.open()
		if err != nil {
			return 0, err
		}
		s.reader, s.at = reader, 0
	}
	skipped, err := io.CopyN(io.Discard, s.reader, at-s.at)
	// Unlike io.ReadFull, this keeps the end of the text apart from that of a cut zip.
	for read := 0; err == nil && n < len(buf); n += read {
		read, err = s.reader.Read(buf[n:])
	}
	if s.at += skipped + int64(n); n == len(buf) && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// release frees the stream's buffers.
func (s *stream) release() { s.reader = nil }
