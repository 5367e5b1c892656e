package bert

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// longestWord is in characters. A longer word is one unknown token.
const longestWord = 100

var specialTokens = [...]string{"[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"}

// Tokenizer is BERT's WordPiece, as Hugging Face's tokenizers library does it.
type Tokenizer struct {
	// starts holds pieces that begin a word, and continuations those marked ##.
	starts, continuations map[string]int32
	size, longestPiece    int
	unknown, cls, sep     int32
	options               tokenizerOptions
}

type tokenizerOptions struct {
	Lower bool `json:"do_lower_case"`
	// StripAccents follows Lower when it is nil.
	StripAccents *bool `json:"strip_accents"`
	SplitHan     bool  `json:"tokenize_chinese_chars"`
}

// Input is a tokenised text or pair of texts.
type Input struct {
	IDs []int32
	// Second is where the second text starts; len(IDs) if there is none.
	Second int
}

func newTokenizer(vocabulary string, options tokenizerOptions) (*Tokenizer, error) {
	t := &Tokenizer{starts: map[string]int32{}, continuations: map[string]int32{}, options: options}
	for line := range strings.Lines(vocabulary) {
		piece, pieces := strings.TrimRightFunc(line, unicode.IsSpace), t.starts
		if rest, ok := strings.CutPrefix(piece, "##"); ok {
			piece, pieces = rest, t.continuations
		}
		pieces[piece] = int32(t.size)
		t.size++
		t.longestPiece = max(t.longestPiece, len(piece))
	}
	for i, id := range []*int32{&t.unknown, &t.cls, &t.sep} {
		found, ok := t.starts[specialTokens[i]]
		if !ok {
			return nil, fmt.Errorf("it lacks the token %s", specialTokens[i])
		}
		*id = found
	}
	return t, nil
}

// Encode keeps the start of text: at most limit tokens, counting the two markers.
func (t *Tokenizer) Encode(text string, limit int) Input {
	ids := t.appendText([]int32{t.cls}, text, max(limit-2, 0))
	ids = append(ids, t.sep)
	return Input{ids, len(ids)}
}

// EncodePair cuts the longer text first, to limit tokens with the three markers.
func (t *Tokenizer) EncodePair(first, second string, limit int) Input {
	room := max(limit-3, 0)
	a, b := t.appendText(nil, first, room), t.appendText(nil, second, room)
	short, long := &a, &b
	if len(a) > len(b) {
		short, long = long, short
	}
	*short = (*short)[:min(len(*short), room/2)]
	*long = (*long)[:min(len(*long), room-len(*short))]
	return Input{slices.Concat([]int32{t.cls}, a, []int32{t.sep}, b, []int32{t.sep}), len(a) + 2}
}

// appendText reads no further than the word that holds the last token wanted.
func (t *Tokenizer) appendText(ids []int32, text string, limit int) []int32 {
	limit += len(ids)
	strip := t.options.Lower
	if t.options.StripAccents != nil {
		strip = *t.options.StripAccents
	}
	var word, parts []byte
	endWord := func() { ids, word = t.appendWord(ids, word), word[:0] }
	for len(text) > 0 && len(ids) < limit {
		if id, size := t.special(text); size > 0 {
			endWord()
			ids, text = append(ids, id), text[size:]
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		if strip && r >= utf8.RuneSelf {
			parts = norm.NFD.AppendString(parts[:0], text[:size])
		} else {
			parts = append(parts[:0], text[:size]...)
		}
		text = text[size:]
		if isDropped(r) {
			continue
		}
		for _, r := range string(parts) {
			if t.options.Lower {
				r = unicode.ToLower(r)
			}
			switch {
			case strip && r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r):
			case unicode.IsSpace(r):
				endWord()
			case isPunctuation(r) || t.options.SplitHan && isHan(r):
				endWord()
				word = utf8.AppendRune(word, r)
				endWord()
			case len(word) <= longestWord*utf8.UTFMax:
				word = utf8.AppendRune(word, r)
			}
		}
	}
	endWord()
	return ids[:min(len(ids), limit)]
}

// special recognises a marker that is spelled out at the start of text.
func (t *Tokenizer) special(text string) (id int32, size int) {
	for _, token := range specialTokens {
		if !strings.HasPrefix(text, token) {
			continue
		}
		if id, ok := t.starts[token]; ok {
			return id, len(token)
		}
	}
	return 0, 0
}

// appendWord takes the longest known piece, again and again.
func (t *Tokenizer) appendWord(ids []int32, word []byte) []int32 {
	before := len(ids)
	if utf8.RuneCount(word) > longestWord {
		return append(ids, t.unknown)
	}
	for pieces := t.starts; len(word) > 0; pieces = t.continuations {
		end := min(len(word), t.longestPiece)
		for ; end > 0; end-- {
			if id, ok := pieces[string(word[:end])]; ok {
				ids = append(ids, id)
				break
			}
		}
		if end == 0 {
			return append(ids[:before], t.unknown)
		}
		word = word[end:]
	}
	return ids
}

func isDropped(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

// isPunctuation counts ASCII symbols, such as $ and +, but no others.
func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// isHan has the reference's ranges, which are not quite Unicode's.
func isHan(r rune) bool {
	for _, span := range [...][2]rune{{0x3400, 0x4DBF}, {0x4E00, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}} {
		if r <= span[1] {
			return r >= span[0]
		}
	}
	return false
}
