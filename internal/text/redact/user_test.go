package redact

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestUserPatterns(t *testing.T) {
	redactor := New([]string{`ACME-\d+`, `badge (\w+)`, `[A-Z]{8}`, `Rk2V`, `(?s)BEGIN.*?STOP`, `a(b`})
	for text, want := range map[string]string{
		"see ACME-12 and ACME-3.":             "see § and §.",
		"badge seven, please":                 "badge §, please",
		"badge ACME-12 x":                     "badge § x",
		"use gh" + "p_" + sampleMixed + " ok": "use § ok",
		"x BEGIN\npassword=a1b2c3d4 y STOP z": "x § z",
		"AC\x00ME-1 a(b":                      "§ §",
		"ACME- stays":                         "ACME- stays",
	} {
		want = strings.ReplaceAll(want, "§", redacted)
		if got := redactor.Text(text).String(); got != want || redactor.Text(got).String() != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestUserPatternsAcrossTheEdge(t *testing.T) {
	redactor := New([]string{`(?s)BEGIN.*?STOP`})
	filler := strings.Repeat("some output\n", 30_000)
	for _, length := range []int{20, 3 * margin} {
		for offset := ObservationLimit - 30; offset < ObservationLimit; offset += 10 {
			output := filler[:offset] + "BEGIN" + strings.Repeat("z", length) + "STOP" + filler
			if got := redactor.Output(output, false, ObservationLimit).String(); strings.ContainsAny(got, "zB") || len(got) != ObservationLimit {
				t.Errorf("%d bytes at %d: ends in %q", length, offset, tail(got, 40))
			}
		}
	}
}

func TestPrivateSpans(t *testing.T) {
	for text, want := range map[string]string{
		"a <private>x</private> b <PRIVATE >y\nz</Private> c": "a [private] b [private] c",
		"<private>x<private>y</private>z</private>b":          "[private]b",
		"a <private>x<private>y</private>z":                   "a [private]",
		`a <private why="x">y</private>`:                      "a [private]",
		"a <pri\x00vate>x":                                    "a [private]",
		"İ</private> <private key> <privateer> a<b <":         "İ</private> <private key> <privateer> a<b <",
		"<private>x</private> PASSWORD=" + password:           "[private] PASSWORD=" + redacted,
	} {
		if got := (*Redactor)(nil).Prompt(text).String(); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestTheDocumentedCountsAreMeasured(t *testing.T) {
	var redactor Redactor
	var secrets, keys, ordinary []bool
	hides := func(text, secret string) bool {
		return !strings.Contains(redactor.Text(strings.Replace(text, "§", secret, 1)).String(), secret)
	}
	for _, c := range caught {
		for _, text := range c.texts {
			secrets = append(secrets, hides(text, c.secret))
		}
	}
	for _, shape := range tokenShapes {
		for prefix := range strings.FieldsSeq(shape.prefixes) {
			keys = append(keys, hides("try "+prefix+"§.", shape.sample))
		}
	}
	for _, text := range untouched {
		ordinary = append(ordinary, redactor.Text(text).String() != text)
	}
	var unseen, lookAlikes []bool
	for _, text := range casesIn(t, "secrets.txt") {
		before, rest, _ := strings.Cut(text, "«")
		secret, after, _ := strings.Cut(rest, "»")
		unseen = append(unseen, !keepsPartOf(redactor.Text(before+secret+after).String(), secret, before+after))
	}
	for _, text := range casesIn(t, "look-alikes.txt") {
		lookAlikes = append(lookAlikes, redactor.Text(text).String() != text)
	}
	doc, err := os.ReadFile("../../../docs/measurements.md")
	for cases, results := range map[string][]bool{
		"headers and prose": secrets, "each known prefix": keys, "ordinary code": ordinary, "secrets, today": unseen, "look-alikes, today": lookAlikes,
	} {
		tried := len(results)
		measured := fmt.Sprintf("%s | %d | %d |", cases, tried, len(slices.DeleteFunc(results, func(changed bool) bool { return !changed })))
		if t.Log(measured); !strings.Contains(string(doc), measured) {
			t.Errorf("docs/measurements.md should say %q (%v)", measured, err)
		}
	}
}

// casesIn reads one case a line. Two signs stand for a line break and for the start of an escape sequence.
func casesIn(t *testing.T, name string) (cases []string) {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		cases = append(cases, strings.NewReplacer("⏎", "\n", "␛", "\x1b").Replace(strings.TrimRight(line, "\r\n")))
	}
	return cases
}

// keepsPartOf reports whether text has six bytes of secret in a row that its surroundings lack.
func keepsPartOf(text, secret, surroundings string) bool {
	for i := range len(secret) - 5 {
		if part := secret[i : i+6]; strings.Contains(text, part) && !strings.Contains(surroundings, part) {
			return true
		}
	}
	return false
}
