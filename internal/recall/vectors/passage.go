package vectors

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/text/words"
)

// In bytes. Small models read about this much, and their time grows with it.
const passageBytes, askedBytes = 1000, 600

// Passage is what stands for a memory's meaning: what was asked, and the last
// that was answered. Tool calls are left to the index, which finds them by name.
func Passage(m store.Memory) string {
	var asked, answer string
	if m.Note != nil {
		asked = m.Note.Labels + "\n"
	}
	for _, entry := range m.Entries {
		switch {
		case entry.Role == store.RoleReply:
			answer = entry.Text
		case entry.Role != store.RoleTool && len(asked) < 8*passageBytes:
			asked += entry.Text + "\n"
		}
	}
	asked, answer = prose(asked), prose(answer)
	asked = plain.Cut(asked, max(askedBytes, passageBytes-len(answer)))
	return strings.TrimSpace(asked + " " + plain.Cut(answer, passageBytes-len(asked)))
}

// prose returns the start of text on one line, without its blocks of code
// unless it has nothing else.
func prose(text string) string {
	var said, code strings.Builder
	fenced := false
	for line := range strings.Lines(words.WithoutEncoded(text)) {
		line = strings.TrimSpace(line)
		switch {
		case said.Len() > passageBytes:
			return plain.Line(said.String())
		case strings.HasPrefix(line, "```"):
			fenced = !fenced
		case line == "":
		case !fenced:
			said.WriteString(plain.Cut(line, 2*passageBytes) + " ")
		case code.Len() < passageBytes:
			code.WriteString(plain.Cut(line, 2*passageBytes) + " ")
		}
	}
	if said.Len() == 0 {
		return plain.Line(code.String())
	}
	return plain.Line(said.String())
}

func hashOf(passage string) int64 {
	sum := sha256.Sum256([]byte(passage))
	return int64(binary.LittleEndian.Uint64(sum[:]))
}
