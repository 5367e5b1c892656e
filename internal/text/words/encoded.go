package words

import (
	"iter"
	"strings"
)

// Sizes in bytes.
const (
	// shortestLine is the narrowest that encoders wrap at. A commit's hash is shorter.
	shortestLine = 60
	// shortestLastLine keeps the word after a block out of it. A shorter last line must be padded.
	shortestLastLine = 16
	// shortestBase64 is more than any one hash or key takes.
	shortestBase64 = 200
	// LongEncoded is more than a path or a likely list of hashes takes. From this size on, hex is encoded data too.
	LongEncoded = 4096
)

// Encoded yields the start and the end of each stretch of base64 or hex in text, whether or not its lines are wrapped.
func Encoded(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		// A line that is long enough holds one of the bytes that are tried.
		for at := shortestLine - 1; at < len(text); at += shortestLine {
			start := at + 1
			for start > 0 && alphabet[text[start-1]] != 0 {
				start--
			}
			if start > at {
				continue
			}
			all := readBlock(text, start)
			at = start + all.bytes
			if padding := text[at:min(at+2, len(text))]; strings.HasPrefix(padding, "=") {
				at += strings.Count(padding, "=")
			}
			if all.isEncoded() && !yield(start, at) {
				return
			}
		}
	}
}

// WithoutEncoded returns text with an ellipsis for each stretch of encoded data.
func WithoutEncoded(text string) string {
	var out strings.Builder
	from := 0
	for start, end := range Encoded(text) {
		out.WriteString(text[from:start] + "…")
		from = end
	}
	if from == 0 {
		return text
	}
	return out.String() + text[from:]
}

// The kinds of byte that base64 has, in either of its alphabets.
const (
	lower = 1 + iota
	upper
	other
)

var alphabet = func() (kinds [256]uint8) {
	for c := range 26 {
		kinds['a'+c], kinds['A'+c] = lower, upper
	}
	for _, c := range "0123456789+/-_" {
		kinds[c] = other
	}
	return kinds
}()

// A block is one or more lines in that alphabet.
type block struct {
	bytes, lower, upper int
	// inWords counts the small letters that stand four or more in a row. They are
	// most of a path or a name, and a fifteenth of base64.
	inWords int
}

func (b block) isEncoded() bool {
	mixed := 5*b.upper >= b.bytes && b.lower > 0
	return 5*b.inWords < b.bytes && (b.bytes >= LongEncoded || b.bytes >= shortestBase64 && mixed)
}

func (b block) couldBeWrapped() bool { return b.bytes >= shortestLine && 2*b.inWords < b.bytes }

func readBlock(text string, start int) block {
	all := readLine(text[start:])
	for line := all; line.couldBeWrapped(); {
		gap := lineBreak(text[start+all.bytes:])
		rest := text[start+all.bytes+gap:]
		line = readLine(rest)
		after := rest[line.bytes:]
		isLast := line.bytes >= shortestLastLine || strings.HasPrefix(after, "=") && (len(after) == 1 || alphabet[after[1]] == 0)
		if gap == 0 || !isLast || 2*line.inWords >= line.bytes || strings.HasPrefix(after, " ") || strings.HasPrefix(after, ".") {
			break
		}
		all = block{all.bytes + gap + line.bytes, all.lower + line.lower, all.upper + line.upper, all.inWords + line.inWords}
	}
	return all
}

// readLine judges a long line by its start, since counting takes several times as long as finding its end.
func readLine(text string) (b block) {
	for b.bytes < len(text) && alphabet[text[b.bytes]] != 0 {
		b.bytes++
	}
	if b.bytes < shortestLastLine {
		return b
	}
	sample, row := text[:min(b.bytes, LongEncoded)], 0
	for i := range len(sample) {
		switch alphabet[sample[i]] {
		case lower:
			b.lower++
			if row++; row == 4 {
				b.inWords += 4
			} else if row > 4 {
				b.inWords++
			}
			continue
		case upper:
			b.upper++
		}
		row = 0
	}
	scale := func(count int) int { return count * b.bytes / len(sample) }
	return block{b.bytes, scale(b.lower), scale(b.upper), scale(b.inWords)}
}

// lineBreak returns the length of the line break that text starts with, also as JSON spells it, with the indent after it.
func lineBreak(text string) int {
	for _, spelling := range [...]string{"\n", "\r\n", `\n`, `\r\n`} {
		if rest, found := strings.CutPrefix(text, spelling); found {
			return len(text) - len(strings.TrimLeft(rest, " \t"))
		}
	}
	return 0
}
