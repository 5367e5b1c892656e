package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	maxHeaderBytes  = 4 << 10
	maxRequestBytes = 16 << 20
	// maxReplyBytes is larger because a memory is returned whole.
	maxReplyBytes = 512 << 20
	maxNesting    = 64
	// frameTimeout bounds the reading of a begun frame, and each write.
	frameTimeout = 10 * time.Second
	// flushTimeout replaces it for writes once the server is stopping.
	flushTimeout = time.Second
)

var (
	// After errBadHeader nobody can tell where the next frame starts.
	errBadHeader = errors.New(`a message must start with "Content-Length: N" and an empty line`)
	// After errTooLarge the body has been skipped, and reading can go on.
	errTooLarge = errors.New("the message is too large")

	errRequestTooLarge = &Error{CodeInvalidRequest, fmt.Sprintf("the request is larger than %d MB; send less", maxRequestBytes>>20)}
)

// A framer reads and writes Content-Length frames. One goroutine may read
// while any number write.
type framer struct {
	conn    net.Conn
	reader  *bufio.Reader
	maxBody int64
	timeout time.Duration

	writing sync.Mutex

	mu       sync.Mutex // orders changes of deadline against stopping
	stopping bool
}

func newFramer(conn net.Conn, maxBody int64, timeout time.Duration) *framer {
	return &framer{conn: conn, reader: bufio.NewReaderSize(conn, maxHeaderBytes), maxBody: maxBody, timeout: timeout}
}

// read waits for the next frame, however long that takes to begin.
func (f *framer) read() ([]byte, error) {
	f.setReadDeadline(time.Time{})
	for {
		next, err := f.reader.Peek(1)
		if err != nil {
			return nil, err
		}
		if next[0] == '{' || next[0] == '[' {
			return nil, errBadHeader
		}
		// Shell clients leave a newline after the body.
		if next[0] != '\r' && next[0] != '\n' {
			break
		}
		_, _ = f.reader.Discard(1)
	}
	f.setReadDeadline(time.Now().Add(f.timeout))
	length, err := f.readHeader()
	if err != nil {
		return nil, err
	}
	if length > f.maxBody {
		if _, err := io.CopyN(io.Discard, f.reader, length); err != nil {
			return nil, fmt.Errorf("%w, with a length of at most %d", errBadHeader, f.maxBody)
		}
		return nil, errTooLarge
	}
	// Memory follows the bytes that arrive, not the length that was announced.
	var body bytes.Buffer
	if _, err := io.CopyN(&body, f.reader, length); err != nil {
		return nil, err
	}
	return body.Bytes(), nil
}

func (f *framer) readHeader() (int64, error) {
	length := int64(-1)
	size := 0
	for {
		line, err := f.reader.ReadSlice('\n')
		size += len(line)
		if size >= maxHeaderBytes {
			return 0, errBadHeader
		}
		if err != nil {
			return 0, err
		}
		field := strings.TrimSpace(string(line))
		if field == "" && length >= 0 {
			return length, nil
		}
		name, value, ok := strings.Cut(field, ":")
		if !ok {
			return 0, errBadHeader
		}
		if strings.EqualFold(name, "Content-Length") {
			n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			if err != nil || n < 0 || length >= 0 && n != length {
				return 0, errBadHeader
			}
			length = n
		}
	}
}

// write sends one frame. The connection is useless after a failure.
func (f *framer) write(body []byte) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.renewWriteDeadline()
	frame := net.Buffers{fmt.Appendf(nil, "Content-Length: %d\r\n\r\n", len(body)), body}
	_, err := frame.WriteTo(f.conn)
	return err
}

// peerGone tells a closed peer from one that has only finished sending: both
// read as the end of input, but only the first refuses an empty write.
func (f *framer) peerGone() bool {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.renewWriteDeadline()
	_, err := f.conn.Write(nil)
	return err != nil
}

// stop ends reading for good, and shortens the deadline of the writes that remain.
func (f *framer) stop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopping = true
	_ = f.conn.SetReadDeadline(time.Now())
	_ = f.conn.SetWriteDeadline(time.Now().Add(flushTimeout))
}

func (f *framer) setReadDeadline(deadline time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.stopping {
		_ = f.conn.SetReadDeadline(deadline)
	}
}

func (f *framer) renewWriteDeadline() {
	f.mu.Lock()
	defer f.mu.Unlock()
	timeout := f.timeout
	if f.stopping {
		timeout = flushTimeout
	}
	_ = f.conn.SetWriteDeadline(time.Now().Add(timeout))
}
