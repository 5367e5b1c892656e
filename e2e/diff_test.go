package e2e

import (
	"strings"
	"testing"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

func TestAnEditKeepsItsDiffAndACutIsMarked(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("s")
	keyLine := strings.Repeat("zqMIIEvQIBADANBg", 4)
	secrets := "DB_PASSWORD=zqhunter2hunter2\npassword: zqTr0ub4dor3xyz\n-----BEGIN PRIVATE " + "KEY-----\n" +
		strings.Repeat(keyLine+"\n", 5) + "-----END PRIVATE " + "KEY-----\n"
	u.must(tr.Append(
		tr.Prompt("Mend the walrus"),
		tr.Edit("a.go", "new"),
		tr.Call("Edit", world.Object{"file_path": "a.go", "old_string": "x", "new_string": "y"}, "No such string.", true),
		tr.Command("cat log", strings.Repeat("池 ", 2000)),
		tr.Command("echo "+strings.Repeat("a ", 2000), "ok"),
		tr.Edit("settings", secrets),
		tr.Call("Edit", world.Object{"file_path": "settings", "old_string": secrets, "new_string": ""}, "Updated.", false),
	))
	u.sync()
	parts := call(u, rpc.MemoryGet, rpc.GetParams{ID: u.only("walrus").ID}).Parts[1:]
	if edit := parts[0]; edit.Kind != "diff" || edit.Text != "@@\n-old\n+new\n" || edit.Outcome != "ok" || edit.TextCut {
		t.Errorf("the edit is %+v", edit)
	}
	if failed := parts[1]; failed.Kind != "" || failed.Text != "No such string." {
		t.Errorf("the failed edit is %+v", failed)
	}
	if !parts[2].TextCut || parts[2].InputCut || !parts[3].InputCut || parts[3].TextCut {
		t.Errorf("the long calls are %+v", parts[2:4])
	}
	for _, secret := range []string{"zqhunter2", "zqTr0ub4dor", keyLine} {
		u.wantNotIn(parts[4].Text+parts[5].Text, secret)
	}
}
