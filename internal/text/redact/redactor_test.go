package redact

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTextIsCleanedBeforeRedaction(t *testing.T) {
	expect(t, "a\x00b\xffc", "ab\uFFFDc")
	wide := strings.Join(strings.Split("PASSWORD="+password, ""), "\x00")
	expect(t, wide, "PASSWORD="+redacted)
}

func TestColoursHideNoSecret(t *testing.T) {
	for _, coloured := range []string{
		"DB_‹01;31m‹KPASSWORD‹m‹K=§",                     // grep
		`‹34;1m"password"‹0m‹1;39m: ‹0m‹0;32m"§"‹0m`,     // jq
		"{ password: ‹32m'§'‹39m }",                      // Node
		"‹36mpassword‹0m=‹35m§‹0m",                       // structlog
		"‹36mAuthorization‹39;49;00m: Bearer ‹33m§x‹39m", // HTTPie
	} {
		coloured = strings.Replace(coloured, "§", password, 1)
		for _, escape := range []string{"\x1b[", "\u009b", `\u001b[`, `\033[`} {
			text := strings.ReplaceAll(coloured, "‹", escape)
			for _, got := range []Text{new(Redactor).Text(text), new(Redactor).Output(text, false, ObservationLimit)} {
				if strings.Contains(got.String(), password[:7]) || strings.ContainsAny(got.String(), "\x1b\u009b") {
					t.Errorf("%q gives %q", text, got)
				}
			}
		}
	}
}

func TestHeadCutsBetweenCharacters(t *testing.T) {
	text := new(Redactor).Text("a日本")
	for n, want := range map[int]string{-1: "", 0: "", 1: "a", 3: "a", 4: "a日", 6: "a日", 7: "a日本", 99: "a日本"} {
		if got := text.Head(n); got.String() != want || got.Len() != len(want) {
			t.Errorf("Head(%d) = %q, want %q", n, got, want)
		}
	}
}

func TestOutputKeepsTheTailOnlyOfAFailure(t *testing.T) {
	output := "first " + strings.Repeat("日本 ", 100_000) + "last"
	for _, failed := range []bool{false, true} {
		got := new(Redactor).Output(output, failed, ObservationLimit).String()
		if len(got) > ObservationLimit || len(got) < ObservationLimit-8 || !utf8.ValidString(got) ||
			!strings.HasPrefix(got, "first") || strings.HasSuffix(got, "last") != failed || strings.Contains(got, cutMark) != failed {
			t.Errorf("failed=%v: got %d bytes: %q", failed, len(got), got)
		}
	}
}

// Scanning only the ends must give what redacting everything and then cutting gives.
func TestSecretsAcrossEveryCut(t *testing.T) {
	var redactor Redactor
	filler := strings.Repeat("some output\n", 12_000)
	secrets := []string{
		"gh" + "p_" + sampleMixed,
		"postgres://jo:" + password + "@db",
		jwt + strings.Repeat(sampleMixed, 2000),
		beginKey + "\n" + keyBody(25, "\n") + "\n" + endKey,
		beginKey + "\n" + keyBody(1000, "\n"),
		strings.Repeat(beginKey+"\n"+keyBody(50, "\n")+"\n"+endKey+"\n", 30),
	}
	for i, secret := range secrets {
		for _, edge := range []int{20, ObservationLimit / 2, ObservationLimit, ObservationLimit + 2*margin} {
			for offset := edge - 20; offset < edge+5; offset += 6 {
				near := filler[:offset]
				output := near + "\n" + secret + "\n\n$ " + filler + secret + "\n\n$ " + near
				whole := redactor.Text(output).String()
				if got := redactor.Output(output, false, ObservationLimit).String(); got != whole[:ObservationLimit] {
					t.Fatalf("secret %d at %d: wrong head %q", i, offset, got)
				}
				front, back, _ := strings.Cut(redactor.Output(output, true, ObservationLimit).String(), cutMark)
				if back == "" || !strings.HasPrefix(whole, front) || !strings.HasSuffix(whole, back) {
					t.Fatalf("secret %d at %d: wrong ends %q and %q", i, offset, front, back)
				}
			}
		}
	}
}

func FuzzRedactor(f *testing.F) {
	for _, c := range caught {
		for _, text := range c.texts {
			f.Add(strings.Replace(text, "§", c.secret, 1), uint8(40))
		}
	}
	for _, text := range append(untouched, repetitive...) {
		f.Add(text, uint8(10))
	}
	f.Fuzz(func(t *testing.T, input string, limit uint8) {
		var redactor Redactor
		text := redactor.Text(input).String()
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			t.Errorf("not clean: %q", text)
		}
		if again := redactor.Text(text).String(); again != text {
			t.Errorf("%q became %q", text, again)
		}
		text = redactor.Text(shown(WithoutPrivate(input))).String()
		for _, failed := range []bool{false, true} {
			got := redactor.Output(input, failed, int(limit)).String()
			if len(got) > int(limit) || !utf8.ValidString(got) || len(text) <= int(limit) && got != text {
				t.Errorf("Output(failed=%v, %d) = %q", failed, limit, got)
			}
		}
	})
}
