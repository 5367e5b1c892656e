package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"aforesaid/internal/text/plain"
)

// printJSON prints a call's result. The encoder leaves C1 controls and
// bidirectional overrides raw, and a terminal would act on them.
func (s *screen) printJSON(result any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(result); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if plain.IsControl(r) {
			fmt.Fprintf(s, `\u%04x`, r)
		} else {
			_, _ = s.WriteRune(r) // reported by Flush
		}
	}
	return s.Flush()
}

// age says roughly how long before now t was.
func age(t, now time.Time) string {
	const day = 24 * time.Hour
	ago := func(unit time.Duration, name string) string { return count(int(now.Sub(t)/unit), name) + " ago" }
	switch since := now.Sub(t); {
	case t.IsZero():
		return "undated"
	case since < -time.Hour:
		return t.Local().Format(time.DateOnly)
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return ago(time.Minute, "minute")
	case since < day:
		return ago(time.Hour, "hour")
	case since < 14*day:
		return ago(day, "day")
	case since < 60*day:
		return ago(7*day, "week")
	case since < 730*day:
		return ago(30*day, "month")
	}
	return ago(365*day, "year")
}

// number groups the digits of n in threes.
func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// count puts n before a noun in the singular or plural.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "ry"); ok {
		noun = stem + "rie"
	}
	return number(n) + " " + noun + "s"
}

func size(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	value, units := float64(bytes)/1000, []string{"kB", "MB", "GB", "TB"}
	for value >= 999.95 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %s", value, units[0])
}

// place makes a path or project printable, with ~ for the user's folder.
func place(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rest, ok := strings.CutPrefix(path, home); ok && (rest == "" || rest[0] == filepath.Separator) {
			path = "~" + rest
		}
	}
	return plain.Line(path)
}
