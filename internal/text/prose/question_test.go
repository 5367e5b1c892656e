package prose

import "testing"

func TestAsksReader(t *testing.T) {
	for message, want := range map[string]bool{
		"The export streams now. Commit it?":                                             true,
		"**Keep the old column?**":                                                       true,
		"Drop the table? That cannot be undone.":                                         true,
		"Which store?\n\n1. Redis. It is fast.\n2. SQLite. It is simple.\n- Neither one": true,
		"Which do you prefer? One is faster. The other is simpler. Both pass.":           true,
		"Both work. Let me know which to keep.":                                          true,
		"测试都通过了。要提交吗？":                                                                   true,
		"":                                                                               false,
		"Renamed it. Let me know if anything else comes up.":                             false,
		"Why did it hang? The lock was stale. It is released now. The tests pass.":       false,
		"## What changed?\nThe lock is released.":                                        false,
		"The pattern is `colou?`":                                                        false,
		"The query is now:\n```sql\nSELECT 1 WHERE we = ?\n```":                          false,
		"It calls https://example.com/rates?day=1 once.":                                 false,
		`The dialog now says "Are you sure?" first.`:                                     false,
	} {
		if got := AsksReader(message); got != want {
			t.Errorf("%q: got %t", message, got)
		}
	}
}
