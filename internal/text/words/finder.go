package words

// A Finder looks for a few terms in text. It stems only the words that could give
// one, since most of a text's words are in no cache when a prompt needs them.
type Finder struct {
	// starts has, for each first letter, a bit for each second letter of such a word.
	starts ['z' + 1]uint32
}

// Add makes term one of those that are looked for.
func (f *Finder) Add(term string) {
	const changedByStemming = 2 // letters, at a stem's end: "dying" gives "die"
	switch {
	case term == "" || term[0] > 'z':
	case len(term) < 2+changedByStemming:
		f.starts[term[0]] = ^uint32(0)
	default:
		f.starts[term[0]] |= 1 << (term[1] % 32)
	}
}

// Each is the package's Each, except that a token which is none of the terms may have its word in place of its stem.
func (f *Finder) Each(text string, visit func(Token)) { scan(text, f.cutNames(text, visit), visit) }

// EachEvenEncoded is Each, but takes encoded data for words too.
func (f *Finder) EachEvenEncoded(text string, visit func(Token)) {
	scanFrom(text, 0, f.cutNames(text, visit), visit)
}

func (f *Finder) cutNames(text string, visit func(Token)) func(start, end int) {
	var tokens []Token
	return func(start, end int) {
		tokens = appendName(tokens[:0], text[start:end], f.stem)
		visitAt(start, tokens, visit)
	}
}

func (f *Finder) stem(word string) string {
	if len(word) > 1 && f.starts[word[0]]&(1<<(word[1]%32)) == 0 && irregular[word] == "" {
		return word
	}
	return stems.of(word, stemOf)
}
