package pages

import (
	"strings"
	"testing"

	"aforesaid/internal/base/kinds"
	"aforesaid/internal/store"
)

func TestProseWrapsAndStaysInert(t *testing.T) {
	for text, want := range map[string]string{
		"We chose `pgx`.\nIt pools.\n\nDone.":  "\nWe chose `pgx`.  \nIt pools.\n\nDone.\n",
		"![x](command:quit) <b>\x1b[31m":       "\n\\!\\[x\\](command\\:quit) \\<b\\>\n",
		"see HTTPS://a.example/x or jo@b.test": "\nsee `HTTPS://a.example/x` or `jo@b.test`\n",
		"![x](//a.example/p.png)":              "\n`![x](//a.example/p.png)`\n",
		"`a``<b>`":                             "\n`a` `<b>`\n",
		"``<b>`":                               "\n\\` `<b>`\n",
		"\\`<b>`":                              "\n\\\\`<b>`\n",
		"- one\n  2. two\n---":                 "\n\\- one  \n2\\. two  \n\\---\n",
		"````mermaid\n```\n\n<b>\n````\n<i>":   "\n````text\n```\n\n<b>\n````\n\n\\<i\\>\n",
		"if x {\n\treturn\n}":                  "\n```text\nif x {\n\treturn\n}\n```\n",
		"[a]: command:quit\n```\nnever [a](b)": "\n\\[a\\]\\: command\\:quit\n\n```text\nnever [a](b)\n```\n",
	} {
		if got := prose(text); got != want {
			t.Errorf("prose(%q)\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestProseKeepsHeadingsAndBoldWords(t *testing.T) {
	for text, want := range map[string]string{
		"## Cause\nIt had **no bound**.": "\n#### Cause\n\nIt had **no bound**.\n",
		"- **Use `a**b`:** yes":          "\n\\- **Use `a**b`\\:** yes\n",
		"# a <b> **[x](command:quit)**":  "\n#### a \\<b\\> **\\[x\\](command\\:quit)**\n",
		"**see //a.example/p now**":      "\n**see `//a.example/p` now**\n",
		"**a\\** `**b**`":                "\n**a\\\\** `**b**`\n",
		"2**8 + 3**2 in **/a and b/**":   "\n2\\*\\*8 + 3\\*\\*2 in \\*\\*/a and b/\\*\\*\n",
		"## 原因\n# `<b>`":                 "\n#### 原因\n\n#### `<b>`\n",
		"#7 is open\n# a comment":        "\n\\#7 is open  \n\\# a comment\n",
		"```\n# a comment\n**x**\n```":   "\n```text\n# a comment\n**x**\n```\n",
	} {
		if got := prose(text); got != want {
			t.Errorf("prose(%q)\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestToolCallsAreFoldedBetweenWhatWasSaid(t *testing.T) {
	page := Markdown(store.Memory{Kind: kinds.Exchange, Agent: "claude", Entries: []store.Entry{
		{Role: store.RolePrompt, Text: "Why?"},
		{Role: store.RoleTool, Tool: "</summary>", Input: "ls", Outcome: store.OutcomeOK},
		{Role: store.RoleTool, Tool: "Bash", Text: "</details>", Outcome: store.OutcomeFailed},
		{Role: store.RoleReply, Text: "Because."},
	}}, "Why?")
	want := "### You\n\nWhy?\n\n### claude\n\n<details><summary>2 tool calls, 1 failed</summary>\n\n" +
		"\\</summary\\>\n\n```text\nls\n```\n\nBash **failed**\n\n```text\n</details>\n```\n\n</details>\n<p></p>\n\nBecause.\n"
	if !strings.HasSuffix(page, want) {
		t.Errorf("got:\n%s\nwant it to end with:\n%s", page, want)
	}
}

func TestAHeadingEndsWithTheFirstLine(t *testing.T) {
	note := store.Memory{Entries: []store.Entry{{Text: "Keep the jitter.\n\nFrom retry.go"}}}
	if page := Markdown(note, "Keep the jitter. From retry.go"); !strings.HasPrefix(page, "# Keep the jitter.\n") {
		t.Errorf("got:\n%s", page)
	}
}
