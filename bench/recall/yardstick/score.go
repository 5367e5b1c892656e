package yardstick

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// The figures that every set has. Each kind of off-topic prompt adds one.
const (
	RecallAt5 = "recall@5"
	// Right is the share of questions whose injection quotes a right memory.
	Right = "right"
	// Buried is Right with each question between a paragraph and a stack trace.
	Buried = "buried"
	// Precision is the share of injected memories that are right ones.
	Precision = "precision"
	// Unanswerable is the share of on-topic prompts with no answer that got an injection.
	Unanswerable = "unanswerable"
	// False starts the name of an off-topic kind's share of injections.
	False = "false:"
)

// Score holds averages, by name.
type Score struct {
	names      []string
	sum, count map[string]float64
}

func (s *Score) add(name string, value float64) {
	if s.sum == nil {
		s.sum, s.count = map[string]float64{}, map[string]float64{}
	}
	if s.count[name] == 0 {
		s.names = append(s.names, name)
	}
	s.sum[name] += value
	s.count[name]++
}

func (s *Score) tally(name string, yes bool) {
	if yes {
		s.add(name, 1)
	} else {
		s.add(name, 0)
	}
}

// Mean is NaN for a figure that was not measured.
func (s *Score) Mean(name string) float64 { return s.sum[name] / s.count[name] }

func (s *Score) ordered() []string {
	order := []string{RecallAt5, Right, Buried, Precision, Unanswerable}
	order = slices.DeleteFunc(order, func(name string) bool { return s.count[name] == 0 })
	for _, name := range slices.Sorted(slices.Values(s.names)) {
		if strings.HasPrefix(name, False) {
			order = append(order, name)
		}
	}
	return order
}

// Headings names the figures, each with the number of cases behind it.
func (s *Score) Headings() (headings []string) {
	for _, name := range s.ordered() {
		headings = append(headings, fmt.Sprintf("%s (%.0f)", name, s.count[name]))
	}
	return headings
}

// Figures go under Headings.
func (s *Score) Figures() (figures []string) {
	for _, name := range s.ordered() {
		figures = append(figures, fmt.Sprintf("%.3f", s.Mean(name)))
	}
	return figures
}

// quotations maps each run of five words that only one exchange has to that exchange.
type quotations map[string]string

func newQuotations(docs []Doc) quotations {
	owners := quotations{}
	for _, doc := range docs {
		texts := []string{doc.prompt(), doc.Assistant}
		for _, command := range doc.Commands {
			texts = append(texts, command.Run, command.Output)
		}
		for _, text := range texts {
			for _, run := range fiveWordRuns(text) {
				if owner, taken := owners[run]; taken && owner != doc.ID {
					owners[run] = ""
				} else {
					owners[run] = doc.ID
				}
			}
		}
	}
	return owners
}

func (q quotations) quotes(text string, gold []string) bool {
	return slices.ContainsFunc(fiveWordRuns(text), func(run string) bool { return slices.Contains(gold, q[run]) })
}

// fiveWordRuns counts each Chinese character as a word.
func fiveWordRuns(text string) (runs []string) {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case unicode.Is(unicode.Han, r):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	words := strings.Fields(spaced.String())
	for end := 5; end <= len(words); end++ {
		runs = append(runs, strings.Join(words[end-5:end], " "))
	}
	return runs
}
