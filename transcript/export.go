package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"aforesaid/internal/agent"
	"aforesaid/internal/text/pattern"
)

// maxConversations bounds the memory that an export's list takes.
const maxConversations = 200_000

// exportName matches the files that hold an export's conversations: JSON, or a zip within the zip.
var exportName = pattern.Lazy(`(?i)(?:^|[/\\])conversations[^/\\]*\.(?:json|zip)$`)

// HasExportName reports whether a file is named like the conversations in ChatGPT's or Claude.ai's
// export. Neither those nor the zip are a Candidate: they are read on request.
func HasExportName(path string) bool { return exportName().MatchString(path) }

func isZipName(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".zip") }

func isExport(path string) bool { return isZipName(path) || HasExportName(path) }

// An export is a list of conversations in JSON, or a zip of such lists. It is streamed once
// for its list, and once more as its sessions are read, which is fast only in their order.
// So it is kept between calls; the file is not kept open.
type export struct {
	file     struct{ io.ReaderAt }
	sessions []listed
	places   map[string]exportPlace
	// text is the conversation that was read last. A long one is asked for several times.
	last exportPlace
	text string
}

type exportPlace struct {
	part *stream
	span
}

var openExports readerCache[export]

// withExport calls use with an export whose list has been read.
func withExport(file string, use func(*export, fileVersion) error) error {
	src, err := openSource(file)
	if err != nil {
		return err
	}
	defer src.file.Close()
	version := src.version(file)
	e := openExports.take(version)
	e.file.ReaderAt = src.file
	if e.places == nil {
		e.places = map[string]exportPlace{}
		parts, err := exportParts(file, &e.file, src.size)
		if err != nil {
			return err
		}
		for _, part := range parts {
			if err := e.scan(part); err != nil {
				return fmt.Errorf("%s %w", cmp.Or(part.name, "it"), err)
			}
		}
	}
	if err = use(e, version); err == nil || errors.Is(err, fs.ErrNotExist) {
		openExports.put(version, e)
	}
	return err
}

func listExport(file string, mark any) (sessions []listed, next any, err error) {
	err = withExport(file, func(e *export, version fileVersion) error {
		if next = version; mark == next {
			return nil
		}
		now := time.Now()
		for i, session := range e.sessions {
			session.updated = now.Add(-time.Duration(i)) // the newest is read first
			sessions = append(sessions, session)
		}
		return nil
	})
	return sessions, next, err
}

var errNoExport = errors.New("is not a list of ChatGPT's or Claude.ai's conversations")

// scan lists a part's conversations. Its errors go on from the part's name.
func (e *export) scan(part *stream) error {
	defer part.release()
	input := &io.LimitedReader{R: io.NewSectionReader(part, 0, maxUnpacked), N: maxWhole}
	decoder := json.NewDecoder(input)
	explain := func(err error) error {
		if input.N == 0 {
			return fmt.Errorf("has a conversation of over %d MB, which is the limit; take it out", maxWhole>>20)
		}
		return fmt.Errorf("is cut short or damaged (%w); download or unpack the export again", err)
	}
	if opening, err := decoder.Token(); err != nil && !errors.As(err, new(*json.SyntaxError)) {
		return explain(err)
	} else if opening != json.Delim('[') {
		return errNoExport
	}
	var raw json.RawMessage
	for first := true; decoder.More(); first = false {
		input.N = maxWhole
		if err := decoder.Decode(&raw); err != nil {
			return explain(err)
		}
		name, _, _ := exported(utf8Text.text(raw))
		if name == "" && first {
			return errNoExport
		}
		if len(e.sessions) == maxConversations {
			return fmt.Errorf("takes the export over %d conversations, which is the limit; split it", maxConversations)
		}
		name = cmp.Or(name, fmt.Sprint("item-", len(e.sessions)+1)) // reading it reports it
		if _, twice := e.places[name]; !twice {
			size := int64(len(raw))
			e.places[name] = exportPlace{part, span{decoder.InputOffset() - size, size}}
			e.sessions = append(e.sessions, listed{id: name, revision: size<<32 | int64(crc32.ChecksumIEEE(raw))})
		}
	}
	if _, err := decoder.Token(); err != nil {
		return explain(err)
	}
	// A zip's checksum is compared at the end.
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return explain(cmp.Or(err, errors.New("more follows the list")))
	}
	return nil
}

// exported tells whose conversation a valid JSON text is, and gives its id. That is "" for anything else.
func exported(text string) (session, agentName string, chat object) {
	chat = asObject(gjson.Parse(text))
	switch {
	case chat.raw("mapping") != "":
		return id(cmp.Or(chat.str("conversation_id"), chat.str("id"))), agent.ChatGPT, chat
	case chat.raw("chat_messages") != "":
		return id(chat.str("uuid")), agent.ClaudeWeb, chat
	}
	return "", "", nil
}

func readExport(c *conversation, s *storedSession) error {
	return withExport(s.file, func(e *export, _ fileVersion) error {
		place, found := e.places[s.id]
		if !found {
			return fs.ErrNotExist
		}
		if place != e.last {
			if e.last.part != nil && e.last.part != place.part {
				e.last.part.release()
			}
			raw := make([]byte, place.Len)
			if _, err := place.part.ReadAt(raw, place.At); err != nil {
				return err
			}
			e.last, e.text = place, utf8Text.text(raw)
		}
		session, agentName, chat := exported(e.text)
		switch s.agent = agentName; {
		case session != s.id:
			s.skipped++
		case agentName == agent.ChatGPT:
			readChatGPT(c, chat)
		default:
			readClaudeWeb(c, chat)
		}
		return nil
	})
}
