package recall

import (
	"strconv"
	"strings"
	"time"

	"aforesaid/internal/base/ablate"
	"aforesaid/internal/text/pattern"
)

// dateBoost is added to the weight of a memory from a date that the query names.
var dateBoost = ablate.Weight("dates", 1)

const (
	day = 24 * time.Hour
	// People tell of things some days after they happen.
	toldWithin = 7 * day
	// yearsBack is how far a date with no year may lie.
	yearsBack = 5
)

// period is in Unix seconds.
type period struct{ from, to int64 }

var (
	isoDate = pattern.Lazy(`\b(20\d\d)-(0[1-9]|1[0-2])(?:-([0-3]\d))?(?:$|[\s,.?!)])`)
	// A month needs a number or a preposition beside it, because of "may" and "march".
	wordDate = pattern.Lazy(`(?i)\b(?:(\d{1,2})(?:st|nd|rd|th)?\s+(?:of\s+)?|(in|last|during|from|since|of|early|late|mid)[\s-]+)?` +
		`(january|february|march|april|may|june|july|august|september|october|november|december|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b` +
		`(?:\.?\s+(\d{1,2})(?:st|nd|rd|th)?\b)?(?:,?\s*(20\d\d)\b)?`)
	bareYear     = pattern.Lazy(`(?i)\b(?:in|during) (20\d\d)(?:$|[\s,.?!)])`)
	relativeDate = pattern.Lazy(`(?i)\b(?:(yesterday)|last (week|month)|(\d{1,2}|a|two|three|four|five|six) (day|week|month)s? ago)\b`)
)

// namedPeriods finds the dates that a sentence names.
func namedPeriods(text string, now time.Time) (periods []period) {
	for _, m := range isoDate().FindAllStringSubmatch(text, 4) {
		periods = append(periods, calendarPeriod(number(m[1]), number(m[2]), number(m[3])))
	}
	for _, m := range wordDate().FindAllStringSubmatch(text, 4) {
		date, year := max(number(m[1]), number(m[4])), number(m[5])
		if date == 0 && year == 0 && m[2] == "" {
			continue
		}
		month := strings.Index("janfebmaraprmayjunjulaugsepoctnovdec", strings.ToLower(m[3][:3]))/3 + 1
		first, last := year, year
		if year == 0 {
			first, last = now.Year()-yearsBack, now.Year()
		}
		for year := first; year <= last; year++ {
			periods = append(periods, calendarPeriod(year, month, date))
		}
	}
	for _, m := range bareYear().FindAllStringSubmatch(text, 4) {
		periods = append(periods, period{calendarPeriod(number(m[1]), 1, 0).from, calendarPeriod(number(m[1]), 12, 0).to})
	}
	for _, m := range relativeDate().FindAllStringSubmatch(text, 4) {
		count := max(1, number(m[3]), map[string]int{"two": 2, "three": 3, "four": 4, "five": 5, "six": 6}[strings.ToLower(m[3])])
		unit := max(day, map[string]time.Duration{"week": 7 * day, "month": 30 * day}[strings.ToLower(m[2]+m[4])])
		middle := now.Add(-time.Duration(count) * unit)
		periods = append(periods, period{middle.Add(-unit).Unix(), middle.Add(unit * 3 / 4).Unix()})
	}
	return periods
}

// calendarPeriod covers a day, or for day zero a month.
func calendarPeriod(year, month, date int) period {
	from := time.Date(year, time.Month(month), max(date, 1), 0, 0, 0, 0, time.UTC)
	to := from.AddDate(0, 0, 1)
	if date == 0 {
		to = from.AddDate(0, 1, 0)
	}
	return period{from.Add(-day).Unix(), to.Add(toldWithin).Unix()} // a day early, for time zones
}

// number is zero for anything else.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
