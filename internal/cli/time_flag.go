package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// timeFlag is a flag that takes a date, a time or an age. A date is a whole
// local day or month, so it has two ends.
type timeFlag struct {
	text     string
	from, to time.Time
}

func (m *timeFlag) String() string { return m.text }
func (m *timeFlag) Type() string   { return "WHEN" }

func (m *timeFlag) Set(value string) error {
	m.text = value
	now := time.Now()
	value = strings.TrimSpace(value)
	switch strings.ToLower(value) {
	case "today":
		value = now.Format(time.DateOnly)
	case "yesterday":
		value = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	const yearMonth = "2006-01"
	for _, layout := range []string{time.DateOnly, yearMonth, time.RFC3339, "2006-01-02T15:04", "2006-01-02 15:04", time.DateTime} {
		if from, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			m.from, m.to = from, from
			switch layout {
			case time.DateOnly:
				m.to = from.AddDate(0, 0, 1).Add(-time.Second)
			case yearMonth:
				m.to = from.AddDate(0, 1, 0).Add(-time.Second)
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
