package download

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"

	"aforesaid/internal/base/worker"
)

const (
	// LongestWait is how long a call waits for a server's leave before it fails instead.
	LongestWait = time.Minute
	// A server that asks for a longer wait is tried again after this.
	longestRetryAfter = time.Hour
)

// spentLimit finds the seconds until a spent limit is renewed, as in RateLimit: "resolvers";r=0;t=240.
var spentLimit = regexp.MustCompile(`;\s*r=0\s*;\s*t=(\d+)`)

// RetryAfter returns the wait that a refusal asks for, if it does.
func RetryAfter(header http.Header) (wait time.Duration, asked bool) {
	seconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64)
	seconds /= 1000
	if err != nil {
		seconds, err = strconv.ParseFloat(header.Get("Retry-After"), 64)
	}
	if err != nil {
		var date time.Time
		date, err = http.ParseTime(header.Get("Retry-After"))
		seconds = time.Until(date).Seconds()
	}
	if asked = err == nil && seconds >= 0; !asked {
		seconds = 0
	}
	for _, limits := range header.Values("RateLimit") {
		for _, match := range spentLimit.FindAllStringSubmatch(limits, -1) {
			renewed, _ := strconv.ParseFloat(match[1], 64)
			seconds, asked = max(seconds, renewed), true
		}
	}
	return time.Duration(min(seconds, longestRetryAfter.Seconds()) * float64(time.Second)), asked
}

// notBefore has, by endpoint, the time until which it asked for no requests. A
// server counts them by machine, so this holds for every download.
var notBefore sync.Map

func (s server) noteRefusal(header http.Header) {
	if wait, asked := RetryAfter(header); asked {
		notBefore.Store(s.endpoint, time.Now().Add(wait))
	}
}

// awaitLeave returns once the server may be asked again, or fails if that is far off.
func (s server) awaitLeave(ctx context.Context) error {
	stored, _ := notBefore.Load(s.endpoint)
	until, _ := stored.(time.Time)
	if time.Until(until) > LongestWait {
		return fmt.Errorf("the server's rate limit allows no request until %s; wait, or set model_mirror in config.toml", until.Format(time.TimeOnly))
	}
	return worker.Sleep(ctx, max(time.Until(until), 0))
}
