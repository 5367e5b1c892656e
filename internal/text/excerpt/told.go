package excerpt

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"unicode"
)

// Told is a set of sentences, each known by a checksum of its last few words.
// That is enough to tell a repeat, and too little to recover any text from.
type Told []byte

const (
	toldWords = 5
	sumBytes  = 3
)

// Tell returns the set of the sentences in text.
func Tell(text string) (told Told) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		for at, field := range fields {
			if at == len(fields)-1 || endsSentence(field) {
				told = append(told, checksum(fields[:at+1])...)
			}
		}
	}
	return told
}

// HasPartOf reports whether any sentence of text is in the set.
func (t Told) HasPartOf(text string) bool {
	return len(t) > 0 && slices.ContainsFunc(units(text), func(u unit) bool { return t.has(u.text) })
}

func (t Told) has(sentence string) bool {
	if len(t) == 0 {
		return false
	}
	sum := checksum(strings.Fields(sentence))
	for known := range slices.Chunk(t, sumBytes) {
		if slices.Equal(known, sum) {
			return true
		}
	}
	return false
}

// checksum returns nothing for a sentence so short that another could end alike.
func checksum(fields []string) []byte {
	if len(fields) < toldWords {
		return nil
	}
	letters := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, strings.Join(fields[len(fields)-toldWords:], ""))
	return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(letters)))[:sumBytes]
}
