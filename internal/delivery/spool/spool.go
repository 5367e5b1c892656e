// Package spool holds messages on disk, one private file each, until a reader
// has dealt with them. Any number of processes may add to it at once.
package spool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"aforesaid/internal/base/look"
)

// The bounds. Past either, the oldest messages go.
const (
	maxMessages = 2000
	maxBytes    = 32 << 20
)

// maxAge is when a message that fails is given up. Age alone drops nothing,
// since the clock may have jumped.
const maxAge = 30 * 24 * time.Hour

const (
	// suffix carries the format's version. Files of any other are left alone.
	suffix     = ".v1"
	tempSuffix = ".tmp"
	// Dropped is the counter of the messages that were lost.
	Dropped = "dropped"
)

// ErrUnusable is what a reader returns for a message that no retry can help.
var ErrUnusable = errors.New("the message is unusable")

// Dir is a spool's folder. It is made when needed, but its parent never is.
type Dir string

// A message's name is TIME-SIZE-ID.v1, so that one listing orders and bounds them all.
type message struct {
	name string
	time time.Time
	size int
}

func parse(name string) (m message, ok bool) {
	fields := strings.SplitN(name, "-", 3)
	if len(fields) < 3 {
		return m, false
	}
	nanos, timeErr := strconv.ParseInt(fields[0], 10, 64)
	size, sizeErr := strconv.Atoi(fields[1])
	return message{name, time.Unix(0, nanos), size}, timeErr == nil && sizeErr == nil
}

// IsMessage reports whether path names a message that Drain would read.
func IsMessage(path string) bool {
	_, ok := parse(filepath.Base(path))
	return ok && strings.HasSuffix(path, suffix)
}

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

func (d Dir) create() error {
	if err := os.Mkdir(string(d), 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// list returns the messages, oldest first, and what writers left unfinished.
func (d Dir) list() (messages, unfinished []message, err error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	for _, entry := range entries {
		switch m, ok := parse(entry.Name()); {
		case ok && strings.HasSuffix(m.name, suffix):
			messages = append(messages, m)
		case ok && strings.HasSuffix(m.name, suffix+tempSuffix):
			unfinished = append(unfinished, m)
		}
	}
	return messages, unfinished, err
}

// Put adds a message. It does not wait for the disk, which a hook has no time
// for: a power cut can tear a message, and the reader then drops it. Call Trim after the last.
func (d Dir) Put(id string, at time.Time, data []byte) error {
	if err := d.create(); err != nil {
		return err
	}
	path := d.path(fmt.Sprintf("%019d-%d-%s%s", at.UnixNano(), len(data), id, suffix))
	err := os.WriteFile(path+tempSuffix, data, 0o600)
	if err == nil {
		err = os.Rename(path+tempSuffix, path)
	}
	if err != nil {
		_ = os.Remove(path + tempSuffix) // it may not exist
		d.Count(Dropped, err.Error())
	}
	return err
}

// Trim enforces the bounds. It lists every message, so a writer of many calls it once.
func (d Dir) Trim() error {
	_, err := d.trim()
	return err
}

// trim also returns the messages that remain.
func (d Dir) trim() ([]message, error) {
	messages, unfinished, err := d.list()
	for _, m := range unfinished {
		if time.Since(m.time).Abs() > time.Hour {
			d.drop(m, "its writer was interrupted")
		}
	}
	total := 0
	messages = slices.DeleteFunc(messages, func(m message) bool {
		if m.size > maxBytes { // or it would push out all the others
			d.drop(m, "it was too large")
			return true
		}
		total += m.size
		return false
	})
	for ; len(messages) > maxMessages || total > maxBytes; messages = messages[1:] {
		d.drop(messages[0], "the spool was full")
		total -= messages[0].size
	}
	return messages, err
}

func (d Dir) drop(m message, why string) {
	if os.Remove(d.path(m.name)) == nil { // of rivals, one counts
		d.Count(Dropped, why)
	}
}

// Drain offers each message to read, oldest first, and deletes it once read has
// returned nil. A message that fails stays and holds up no other; the first
// such error is returned. After a crash a message can be offered again.
func (d Dir) Drain(read func(data []byte) error) error {
	messages, first := d.trim()
	for _, m := range messages {
		data, err := os.ReadFile(d.path(m.name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = read(data)
		}
		if errors.Is(err, look.ErrNotYet) { // the reader will begin again
			return err
		}
		if errors.Is(err, ErrUnusable) || err != nil && !errors.Is(err, context.Canceled) && time.Since(m.time).Abs() > maxAge {
			d.drop(m, err.Error())
			continue
		}
		if err == nil {
			err = os.Remove(d.path(m.name))
		}
		if first == nil {
			first = err
		}
	}
	return first
}

// Depth returns how many messages are waiting.
func (d Dir) Depth() int {
	messages, _, _ := d.list() // Drain reports a folder that cannot be listed
	return len(messages)
}
