package history

import (
	_ "embed"
	"math/rand/v2"
	"strings"
)

// common is a model-written list of words from coding, the commonest first.
//
//go:embed words.txt
var common string

var (
	grammar   = strings.Fields("the the the the a a to to of in in and and is it it that for on with we this when not so but if be from can should")
	syllables = strings.Fields("ba be bi bo bu ca co cu da de di do fa fe fi fo ga ge go ha he ka ki la le li lo lu ma me mi mo mu na ne ni no pa pe pi po ra re ri ro ru sa se si so ta te ti to tu va ve vi vo za ze zo")
	codas     = strings.Fields("n r l m k t p x nd rk st")
	endings   = []string{"", "", "", "", "", "", "s", "s", "ed", "ing"}
)

// vocabulary is how many words there are. Their frequencies follow Zipf's law.
const vocabulary = 80_000

// A Voice writes text with the statistics of a coding conversation. It means nothing.
type Voice struct {
	*rand.Rand
	words, names []string
	project      int
	zipf         *rand.Zipf
	// subject has the words that the session keeps coming back to.
	subject []string
}

// NewVoice returns a voice. All have the same vocabulary.
func NewVoice(seed uint64) *Voice {
	v := &Voice{Rand: rand.New(rand.NewPCG(seed, 1)), words: strings.Fields(common)}
	v.zipf = rand.NewZipf(v.Rand, 1.12, 6, vocabulary-1)
	for coin := rand.New(rand.NewPCG(0, 0)); len(v.words) < vocabulary; {
		word := ""
		for range 2 + coin.IntN(2) {
			word += syllables[coin.IntN(len(syllables))]
		}
		v.words = append(v.words, word+codas[coin.IntN(len(codas))])
	}
	for range Projects * 10_000 {
		v.names = append(v.names, v.coinIdentifier())
	}
	v.changeSubject(0)
	return v
}

func (v *Voice) word() string { return v.words[v.zipf.Uint64()] }

func (v *Voice) pick(from []string) string { return from[v.IntN(len(from))] }

// identifier is one of the project's, which recur as its words do.
func (v *Voice) identifier() string {
	const identifiers = 20_000
	return v.names[(int(v.zipf.Uint64())%identifiers+v.project*identifiers/2)%len(v.names)]
}

func (v *Voice) coinIdentifier() string {
	second := v.word()
	if v.IntN(3) == 0 {
		return v.word() + "_" + second
	}
	return v.word() + strings.ToUpper(second[:1]) + second[1:]
}

// changeSubject draws on a stretch of the vocabulary that is the project's own jargon.
func (v *Voice) changeSubject(project int) {
	const jargon = 300
	v.subject, v.project = v.subject[:0], project
	for range 4 {
		v.subject = append(v.subject, v.word(), v.coinIdentifier(), v.words[2000+project*jargon+v.IntN(jargon)])
	}
}

// Prose returns sentences with that many words in all.
func (v *Voice) Prose(words int) string {
	var out strings.Builder
	for i := range words {
		switch chance := v.IntN(100); {
		case chance < 40:
			out.WriteString(v.pick(grammar))
		case chance < 50:
			out.WriteString(v.pick(v.subject))
		case chance < 52:
			out.WriteString(v.identifier())
		default:
			out.WriteString(v.word() + v.pick(endings))
		}
		if i == words-1 || v.IntN(14) == 0 {
			out.WriteByte('.')
		}
		out.WriteByte(' ')
	}
	return strings.TrimSpace(out.String())
}

// Restate asks about a prompt again: a quarter of its words are gone, two have
// changed places, and others bring it to the given length.
func (v *Voice) Restate(prompt string, words int) string {
	var kept []string
	for word := range strings.FieldsSeq(prompt) {
		if v.IntN(4) > 0 && len(kept) < words-4 {
			kept = append(kept, word)
		}
	}
	if len(kept) > 1 {
		i, j := v.IntN(len(kept)), v.IntN(len(kept))
		kept[i], kept[j] = kept[j], kept[i]
	}
	return strings.Join(kept, " ") + " " + v.Prose(words-len(kept))
}
