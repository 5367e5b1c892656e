package vectors

import (
	"testing"

	"aforesaid/internal/store"
)

func TestWithheldTextsAreRecheckedWithTheLockFree(t *testing.T) {
	open, shut := &job{memory: 1, withheld: &store.Source{Dir: "open"}}, &job{memory: 2, withheld: &store.Source{Dir: "shut"}}
	tr := &tracker{table: &table{}, order: []*job{open, shut}}
	tr.recheck(func(from store.Source) bool {
		if !tr.mu.TryLock() {
			t.Fatal("the lock is held")
		}
		tr.mu.Unlock()
		return from.Dir == "open"
	})
	if due, _ := tr.take(2); len(due) != 1 || due[0] != open.memory {
		t.Errorf("%v are due", due)
	}
}
