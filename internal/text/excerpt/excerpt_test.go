package excerpt

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"aforesaid/internal/text/words"
)

func weightsOf(query string) map[string]float64 {
	weights := map[string]float64{}
	words.Each(query, func(token words.Token) { weights[token.Term] = 1 })
	return weights
}

const answer = "Perfect! Let me check the logs first.\n\nThe importer leaked one connection for each batch.\n\n" +
	"## Details\n\nThe batches are read in order of their arrival. Each is checked against the manifest before it is stored.\n\n" +
	"| File | Change |\n|---|---|\n| pool.go | closes the cursor |\n\n" +
	"The walrus queue was not at fault. It only showed the delay.\n\nAll tests pass.\n\nWant me to raise the limit too?"

func TestAnAnswerIsQuotedInWholeSentences(t *testing.T) {
	for _, c := range []struct {
		query string
		width int
		want  string
	}{
		{"", 60, "The importer leaked one connection for each batch."},
		{"walrus queue", 150, "The importer leaked one connection for each batch.\n    Details: …\n    The walrus queue was not at fault. It only showed the delay."},
		{"", 1000, "The importer leaked one connection for each batch.\n    Details:\n    The batches are read in order of their arrival. " +
			"Each is checked against the manifest before it is stored.\n    - File: pool.go; Change: closes the cursor\n    The walrus queue was not at fault. It only showed the delay."},
	} {
		if got := OfAnswer(answer, Wanted{Weights: weightsOf(c.query), Width: c.width}); got != c.want {
			t.Errorf("for %q in %d bytes:\n got %q\nwant %q", c.query, c.width, got, c.want)
		}
	}
}

func TestWhatIntroducesLeftOutCodeGoesWithIt(t *testing.T) {
	text := "The limit is ten.\n\nThe new function reads:\n```go\n" + strings.Repeat("x := next(x)\n", 30) + "```\nIt is called once."
	if got, want := OfAnswer(text, Wanted{Width: 500}), "The limit is ten. …\n    It is called once."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnItemIsQuotedUnderItsOwnHeading(t *testing.T) {
	text := "The review is finished, with one blocker.\n\n## Good\n\n- The packages are well apart.\n- Every branch has a test.\n\n## To fix\n\n" +
		"1. Close the cursor.\n2. The parser:\n   - rejects an empty walrus\n   - accepts tabs\n" + strings.Repeat("3. Name the constants.\n", 20)
	got := OfAnswer(text, Wanted{Weights: weightsOf("walrus"), Width: 170})
	if want := "The review is finished, with one blocker. …\n    To fix: …\n    2. The parser:\n       - rejects an empty walrus\n       - accepts tabs …"; got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestASentenceThatPointsBackKeepsWhatItPointsTo(t *testing.T) {
	filler := strings.Repeat("The other jobs ran as usual. ", 20)
	got := OfAnswer("One job is slow.\n\n"+filler+"The cache is cold at night. That delays the walrus. "+filler, Wanted{Weights: weightsOf("walrus"), Width: 100})
	if want := "One job is slow. …\n    The cache is cold at night. That delays the walrus. …"; got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestAQuestionAfterAPasteIsQuoted(t *testing.T) {
	got := OfPrompt("The import stops.\n"+strings.Repeat("Row skipped by the reader.\n", 50)+"Why are rows skipped?", Wanted{Weights: weightsOf("import"), Width: 70})
	if want := "The import stops. … Why are rows skipped?"; got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestInlineCodeIsQuotedAsItIs(t *testing.T) {
	got := OfAnswer("The **glob** is `src/**/*.ts`, see [the guide](g.md) and `handlers[i](x)`.", Wanted{Width: 200})
	if want := "The glob is `src/**/*.ts`, see the guide and `handlers[i](x)`."; got != want {
		t.Errorf("got %q", got)
	}
}

func TestASentenceIsNotSplitInsideCode(t *testing.T) {
	const sentence = "The walrus call is now in `try { ... } catch { ... }` as well."
	got := OfAnswer(strings.Repeat("The other files are as they were before. ", 9)+sentence, Wanted{Weights: weightsOf("walrus"), Width: 120})
	if !strings.HasSuffix(got, " … "+sentence) {
		t.Errorf("got %q", got)
	}
}

func TestAToldSentenceIsNotQuotedAgain(t *testing.T) {
	told := Tell("Last answer: The importer leaked one connection for each batch.\nOpen: nothing")
	got := OfAnswer(answer, Wanted{Width: 1000, Told: told})
	if strings.Contains(got, "leaked") || !strings.Contains(got, "walrus") {
		t.Errorf("got %q", got)
	}
}

func TestDoneIsQuotedOnlyIfNothingElseWasSaid(t *testing.T) {
	const rest = "The banner is now shown on every tab."
	if got := OfAnswer("Done. "+rest, Wanted{Width: 100, Told: Tell(rest)}); got != "" {
		t.Errorf("after the rest was told, got %q", got)
	}
	if got := OfAnswer("Done.", Wanted{Width: 100}); got != "Done." {
		t.Errorf("got %q", got)
	}
}

func TestAnyTextFitsItsWidthAndIsIndented(t *testing.T) {
	pieces := []string{"\n", "\n\n", "```", "| a | b |", "|---|", "# ", "- ", "**", ":", ". ", "? ", "walrus ", "连接池", "\x1b[31m", "Let me see", strings.Repeat("long ", 60)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		wanted := Wanted{Weights: weightsOf("walrus"), Width: random.IntN(300) - 10}
		for _, got := range []string{OfAnswer(text.String(), wanted), OfPrompt(text.String(), wanted)} {
			if len(got) > max(wanted.Width, 0) || !utf8.ValidString(got) || strings.ContainsAny(strings.ReplaceAll(got, newLine, ""), "\n\x1b") {
				t.Fatalf("%q in %d bytes gives %q", text.String(), wanted.Width, got)
			}
		}
	}
}
