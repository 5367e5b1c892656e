package term

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"aforesaid/internal/text/plain"
)

// JSON prints a call's result. The encoder leaves C1 controls and
// bidirectional overrides raw, and a terminal would act on them.
func (s *Screen) JSON(result any) error {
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

// Age says roughly how long before now t was.
func Age(t, now time.Time) string {
	const day = 24 * time.Hour
	ago := func(unit time.Duration, name string) string { return Count(int(now.Sub(t)/unit), name) + " ago" }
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

// ShortAge gives an age in four columns or so.
func ShortAge(age time.Duration) string {
	const day = 24 * time.Hour
	for _, unit := range []struct {
		size, from time.Duration
		name       string
	}{{365 * day, 730 * day, "y"}, {30 * day, 60 * day, "mo"}, {day, day, "d"}, {time.Hour, time.Hour, "h"}, {time.Minute, time.Minute, "m"}} {
		if age >= unit.from {
			return fmt.Sprintf("%d%s", age/unit.size, unit.name)
		}
	}
	return "now"
}

// Number groups the digits of n in threes.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Count puts n before a noun in the singular or plural.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "ry"); ok {
		noun = stem + "rie"
	}
	return Number(n) + " " + noun + "s"
}

// Size prints bytes in decimal units.
func Size(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	value := float64(bytes) / 1000
	units := []string{"kB", "MB", "GB", "TB"}
	for value >= 999.95 && len(units) > 1 {
		value /= 1000
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %s", value, units[0])
}

// Path makes a path or project printable, with ~ for the user's folder.
func Path(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rest, ok := strings.CutPrefix(path, home); ok && (rest == "" || rest[0] == filepath.Separator) {
			path = "~" + rest
		}
	}
	return plain.Line(path)
}

// Quote makes text one word for the user's shell.
func Quote(text string) string {
	if runtime.GOOS != "windows" {
		text = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(text)
	}
	return `"` + text + `"`
}

// Bar draws a progress bar between a label and figures, in at most width columns.
func Bar(label string, share float64, amounts string, width int) string {
	const minBar, maxBar = 8, 24
	figures := fmt.Sprintf("%3d%%  %s", int(share*100), amounts)
	bar := min(maxBar, width-columns(label+figures)-1)
	if bar < minBar {
		return Clip(label+figures, width)
	}
	filled := int(share * float64(bar))
	return label + strings.Repeat("█", filled) + strings.Repeat("░", bar-filled) + " " + figures
}
