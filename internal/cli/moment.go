package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// moment is a flag that takes a date, a time or an age. A date is a whole
// local day or month, so it has two ends.
type moment struct {
	text     string
	from, to time.Time
}

func (m *moment) String() string { return m.text }
func (m *moment) Type() string   { return "WHEN" }

func (m *moment) Set(value string) error {
	m.text = value
	now := time.Now()
	switch value = strings.TrimSpace(value); strings.ToLower(value) {
	case "today":
		value = now.Format(time.DateOnly)
	case "yesterday":
		value = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	for _, form := range []struct {
		layout       string
		months, days int
	}{{time.DateOnly, 0, 1}, {"2006-01", 1, 0}, {time.RFC3339, 0, 0}, {"2006-01-02T15:04", 0, 0}, {"2006-01-02 15:04", 0, 0}, {time.DateTime, 0, 0}} {
		if from, err := time.ParseInLocation(form.layout, value, time.Local); err == nil {
			m.from, m.to = from, from
			if form.months+form.days > 0 {
				m.to = from.AddDate(0, form.months, form.days).Add(-time.Second)
			}
			return nil
		}
	}
	const day = 24 * time.Hour
	for suffix, unit := range map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day, "y": 365 * day} {
		digits, ok := strings.CutSuffix(value, suffix)
		if n, err := strconv.ParseUint(digits, 10, 32); ok && err == nil && float64(n)*float64(unit) < float64(200*365*day) {
			m.from = now.Add(-time.Duration(n) * unit)
			m.to = m.from
			return nil
		}
	}
	return errors.New("use a date (2026-03-14, 2026-03, yesterday), an RFC 3339 time, or an age (12h, 7d, 2w)")
}
