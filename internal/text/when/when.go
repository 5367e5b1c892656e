// Package when reads the dates, times and ages that people and agents type.
package when

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Parse returns both ends of what text names, since a date is a whole local day or month.
func Parse(text string, now time.Time) (from, to time.Time, err error) {
	text = strings.TrimSpace(text)
	switch strings.ToLower(text) {
	case "today":
		text = now.Format(time.DateOnly)
	case "yesterday":
		text = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	const yearMonth = "2006-01"
	for _, layout := range []string{time.DateOnly, yearMonth, time.RFC3339, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateTime} {
		if from, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			switch layout {
			case time.DateOnly:
				return from, from.AddDate(0, 0, 1).Add(-time.Second), nil
			case yearMonth:
				return from, from.AddDate(0, 1, 0).Add(-time.Second), nil
			}
			return from, from, nil
		}
	}
	const day = 24 * time.Hour
	for suffix, unit := range map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day, "y": 365 * day} {
		digits, ok := strings.CutSuffix(text, suffix)
		if n, err := strconv.ParseUint(digits, 10, 32); ok && err == nil && float64(n)*float64(unit) < float64(200*365*day) {
			from = now.Add(-time.Duration(n) * unit)
			return from, from, nil
		}
	}
	return from, to, errors.New("use a date (2026-03-14, 2026-03, yesterday), an RFC 3339 time, or an age (12h, 7d, 2w)")
}
