package history

import (
	"fmt"
	"strings"
)

func (v *Voice) file(project int) string {
	const files = 400
	n := v.IntN(1 + v.IntN(files))
	return "src/" + v.words[n%23+project] + "/" + v.words[(n*7+project*31)%3000] + []string{".go", ".ts", ".py"}[project%3]
}

func (v *Voice) code(lines int) string {
	var out strings.Builder
	for line := range lines {
		switch v.IntN(4) {
		case 0:
			fmt.Fprintf(&out, "%4d\tfunc %s(%s string) error {\n", line+1, v.identifier(), v.word())
		case 1:
			fmt.Fprintf(&out, "%4d\t\t%s := %s.%s(ctx, %d)\n", line+1, v.word(), v.pick(v.subject), v.word(), v.IntN(500))
		case 2:
			fmt.Fprintf(&out, "%4d\t\t// %s\n", line+1, v.Prose(6))
		default:
			fmt.Fprintf(&out, "%4d\t\treturn nil\n", line+1)
		}
	}
	return out.String()
}

// Log returns the output of a failing program, of about that many words.
func (v *Voice) Log(words int) string {
	var out strings.Builder
	for ; words > 0; words -= 12 {
		fmt.Fprintf(&out, "2025-03-%02d 10:%02d:%02d %s %s: %s id=%08x\n    at %s (%s:%d)\n", 1+v.IntN(28), v.IntN(60), v.IntN(60),
			v.pick([]string{"INFO", "INFO", "WARN", "ERROR"}), v.word(), v.Prose(4), v.Uint32(), v.identifier(), v.file(0), 1+v.IntN(900))
	}
	return out.String()
}
