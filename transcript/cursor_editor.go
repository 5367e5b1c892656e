package transcript

import (
	"cmp"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"
)

// Cursor's editor keeps a chat as the value of "composerData:CHAT", and each of
// its messages, which it calls bubbles, as that of "bubbleId:CHAT:BUBBLE".
const chatPrefix, bubblePrefix = "composerData:", "bubbleId:"

// bubbleKey starts the Key of an exchange. In Cursor's transcripts, textKey does.
const bubbleKey = "bubble:"

// isCursorDatabase leaves out the databases of single workspaces, which hold no chats.
func isCursorDatabase(file string) bool {
	return path.Base(file) == "state.vscdb" && !strings.Contains(file, "/workspaceStorage/")
}

func listCursor(file string, mark any) ([]listed, any, error) {
	return listDatabase(file, mark, func(db *database) (catalog, error) {
		if !db.tables["cursorDiskKV"] {
			return catalog{}, errOtherTables
		}
		return catalog{
			growing: map[string]string{"cursorDiskKV": `CASE WHEN key GLOB 'composerData:*' THEN substr(key, 14)
				WHEN key GLOB 'bubbleId:*' THEN substr(key, 10, instr(substr(key, 10), ':') - 1) END`},
			all: func(string) (chats []listed) {
				// The database's time puts a chat before its transcript, which says less. Rows are in order of writing.
				for chat, row := range cursorRows(db, chatPrefix) {
					chats = append(chats, listed{chat, db.modified.Add(time.Duration(row.number)), int64(row.stamp)})
				}
				return chats
			},
		}, nil
	})
}

type cursorRow struct {
	number int64
	stamp  uint32
}

// cursorRows returns the rows whose keys start with prefix, by the rest of the key. It reads none of their values.
func cursorRows(db *database, prefix string) map[string]cursorRow {
	rows := map[string]cursorRow{}
	var key string
	var number, length int64
	for range db.rows("SELECT key, rowid, octet_length(value) FROM cursorDiskKV WHERE key > ? AND key < ? AND octet_length(value) > 0",
		prefix, prefix+"\x7f").into(&key, &number, &length) {
		rows[key[len(prefix):]] = cursorRow{number, stampOf(key, number, length)}
	}
	return rows
}

func cursorValue(db *database, key string) (value string, found bool) {
	found = db.rows("SELECT "+bounded("value")+" FROM cursorDiskKV WHERE key = ? AND octet_length(value) > 0", key).first(&value)
	return value, found
}

func readCursor(c *conversation, s *storedSession) error {
	return s.inDatabase(c, func(db *database) error {
		value, found := cursorValue(db, chatPrefix+s.id)
		if !found {
			return fs.ErrNotExist
		}
		chat, ok := s.parse(value)
		if !ok {
			s.partial = true
			return nil
		}
		return readCursorChat(db, c, s, append(chat, cursorHeader(db, s.id)...))
	})
}

// cursorHeader returns what later releases say of a chat in a table of their own.
func cursorHeader(db *database, chat string) object {
	var value string
	if db.tables["composerHeaders"] {
		db.rows("SELECT "+bounded("value")+" FROM composerHeaders WHERE composerId = ?", chat).first(&value)
	}
	header, _ := parseObject(value)
	return header
}

func readCursorChat(db *database, c *conversation, s *storedSession, chat object) error {
	rows, load := cursorBubbles(db, s, chat)
	c.Missed = !chat.has("fullConversationHeadersOnly") && !chat.has("conversation")
	if len(rows) == 0 {
		s.partial = true
		return nil
	}
	dir, err := cursorChatDir(s.file, s.id, chat)
	if err != nil {
		return err
	}
	c.Born = chat.time("createdAt")
	c.setDir(dir)
	p := cursorEditor{updated: chat.time("lastUpdatedAt")}
	if parent := chat.object("subagentInfo").str("parentComposerId"); parent != "" {
		c.Session, c.SubAgent, p.subAgent = id(parent), true, id(s.id)
	}
	first := load(0)
	c.setDir(cmp.Or(c.Dir, pathOfURI(first.get("workspaceUris").Get("0").Str)))
	s.twin = Twin{Prefix: textKey, First: cursorTranscriptKeys(first)}
	s.readChanged(c, rows, func(i int) {
		if i == 0 {
			p.parse(c, rows[i].key, first)
		} else {
			p.parse(c, rows[i].key, load(i))
		}
	})
	c.time = p.updated
	s.titleFirst(c, rows, chat.str("name"))
	return nil
}

// cursorBubbles lists the bubbles that a chat shows. The database also has others, from before an edit.
func cursorBubbles(db *database, s *storedSession, chat object) (rows []storedRow, load func(i int) object) {
	if whole := chat.get("conversation").Array(); len(whole) > 0 { // as early releases wrote it
		for _, bubble := range whole {
			name := cmp.Or(bubble.Get("bubbleId").Str, strconv.Itoa(len(rows)))
			rows = append(rows, storedRow{key: bubbleKey + id(name), stamp: stampOf(bubble.Raw)})
		}
		return rows, func(i int) object { return asObject(whole[i]) }
	}
	prefix := bubblePrefix + s.id + ":"
	stored := cursorRows(db, prefix)
	var names []string
	for _, header := range blocks(chat.get("fullConversationHeadersOnly")) {
		name := header.str("bubbleId")
		if row, written := stored[name]; written {
			names, rows = append(names, name), append(rows, storedRow{key: bubbleKey + id(name), stamp: row.stamp})
			delete(stored, name)
		}
	}
	return rows, func(i int) object {
		value, _ := cursorValue(db, prefix+names[i])
		bubble, _ := s.parse(value)
		return bubble
	}
}

// cursorTranscriptKeys returns the keys that a chat's first prompt has in a transcript with times, and in one without.
func cursorTranscriptKeys(first object) (keys []string) {
	for _, at := range []time.Time{first.time("createdAt").Truncate(time.Minute), {}} {
		c := conversation{thread: new(thread)}
		keys = append(keys, c.promptKey("", at, typedText(first.str("text"))))
	}
	return keys
}
