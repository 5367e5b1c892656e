package turn

import (
	"strconv"
	"strings"
	"testing"

	"aforesaid/rpc"
)

func TestTheOldestWaitingEventsGoPastEitherLimit(t *testing.T) {
	for fit, reply := range map[int]string{maxPendingEvents: "", 15: strings.Repeat("a", maxPendingBytes/16)} {
		var room queue
		for n := range fit + 1 {
			room.add(rpc.Event{ID: strconv.Itoa(n), Reply: reply})
		}
		if len(room.events) != fit || room.events[0].ID != "1" {
			t.Errorf("%d of %d are kept, from number %s", len(room.events), fit+1, room.events[0].ID)
		}
	}
}
