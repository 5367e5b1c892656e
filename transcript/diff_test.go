package transcript

import "testing"

func TestAnEditIsGivenAsADiff(t *testing.T) {
	for _, c := range []struct{ tool, args, want string }{
		{"Edit", `{"file_path":"a.go","old_string":"1\n2\n3\nold\n4\n5\n6","new_string":"1\n2\n3\nnew\n4\n5\n6"}`, "@@\n 2\n 3\n-old\n+new\n 4\n 5\n"},
		{"Edit", `{"old_string":"a\n","new_string":"a\na\n"}`, "@@\n a\n+a\n"},
		{"MultiEdit", `{"edits":[{"old_string":"a","new_string":"b"},{"oldText":"c","newText":""}]}`, "@@\n-a\n+b\n@@\n-c\n"},
		{"Write", `{"file_path":"a.go","content":"a\n\nb\n"}`, ""},
		{"edit", `{"old_str":"","new_str":"a whole new file"}`, ""},
		{"edit", `{"old_str":"a","new_str":"data:image/png;base64,AAAA"}`, ""},
		{"apply_patch", `{"input":"*** Begin Patch\n*** Update File: a.go\n@@\n-a\n+b\n*** End Patch"}`, "@@ Update File: a.go\n@@\n-a\n+b\n"},
		{"shell", `{"command":["apply_patch","*** Begin Patch\n*** Add File: a.go\n+a\n*** End Patch"]}`, "@@ Add File: a.go\n"},
		{"apply_patch", `{"a.go":{"type":"delete","content":"a\n"},"b.go":{"unified_diff":"--- b.go\n+++ b.go\n@@ -1 +1 @@\n-a\n+b\n"}}`, "@@ -1 +1 @@\n-a\n+b\n"},
		{"Edit", `{"old_string":7,"new_string":null,"edits":[1,[],"x"]}`, ""},
		{"Read", `{"file_path":"a.go","content":"a"}`, ""},
	} {
		args, _ := parseObject(c.args)
		if got := describeCall(c.tool, args).Diff; got != c.want {
			t.Errorf("%s %s gave %q, and not %q", c.tool, c.args, got, c.want)
		}
	}
}
