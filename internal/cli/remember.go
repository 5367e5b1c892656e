package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"aforesaid/internal/cli/term"
	"aforesaid/internal/text/plain"
	"aforesaid/internal/vault"
	"aforesaid/rpc"
)

func rememberCommand(a *app) *cobra.Command {
	var params rpc.RememberParams
	cmd := &cobra.Command{
		Use:   "remember [TEXT...]",
		Short: "Write a note",
		Long: `Write a note for this folder's project, as a Markdown file in the vault.

Notes rank above conversations, in search and in what an agent is told. The file
is the truth: edit, move or delete it as you like. With "-", or with no TEXT and
a pipe, the text is read from standard input.`,
		Example: `  aforesaid remember --kind decision "Retries stop at 5, since the gateway bans at 6."
  aforesaid remember --subject billing --relation "is owned by" --object payments
  aforesaid remember --supersedes f13ftaw89p14 "Retries stop at 3."
  git show HEAD:deploy.sh | aforesaid remember --kind snippet`,
		SuggestFor: []string{"note", "add", "save"},
		Args: func(cmd *cobra.Command, args []string) error {
			if params.Subject != "" || len(args) == 0 && isPiped(os.Stdin) {
				return nil
			}
			return needText("the text of a note")(cmd, args)
		},
	}
	choiceFlag(cmd, &params.Kind, "kind", "the `KIND` of note (default fact)", vault.Kinds)
	cmd.Flags().StringVar(&params.Supersedes, "supersedes", "", "retire the note with this `ID`")
	cmd.Flags().StringVar(&params.Subject, "subject", "", "the `ENTITY` that a fact is about")
	cmd.Flags().StringVar(&params.Relation, "relation", "", "the `WORDS` that tie the subject to the object")
	cmd.Flags().StringVar(&params.Object, "object", "", "the `ENTITY` that the subject is tied to")
	cmd.Flags().BoolVar(&params.Global, "global", false, "for every project, not this folder's")
	return a.clientAction(cmd, func(c *invocation) (err error) {
		if len(c.args) == 0 && params.Object == "" && isPiped(os.Stdin) {
			c.args = []string{"-"}
		}
		if params.Text, err = textOf(c.args); err != nil {
			return err
		}
		if strings.TrimSpace(params.Text+params.Object) == "" {
			return errors.New("there is nothing to remember; give the text as an argument or on standard input")
		}
		if params.Cwd, err = dirUnless(params.Global); err != nil {
			return err
		}
		if params.Kind == "" && params.Supersedes != "" {
			// The daemon would take it for an agent's revision. It also reports an unknown id.
			if old, _ := call(c, rpc.MemoryGet, rpc.GetParams{ID: params.Supersedes}); old.Note != nil && old.Note.Kind == vault.Rule {
				params.Kind = vault.Rule
			}
		}
		note, err := call(c, rpc.MemoryRemember, params)
		if params.Kind == vault.Rule {
			return reportRule(c, note, err)
		}
		return c.report(note, err, func() {
			c.out.Printf("Remembered as %s, in %s\n", c.out.Paint(term.Cyan, plain.Line(note.ID)), term.Path(note.Path))
			if !strings.HasPrefix(note.Supersedes, params.Supersedes) {
				c.out.Printf("That note had been revised already, so this retires its later version, %s.\n", plain.Line(note.Supersedes))
			}
		})
	})
}

func isPiped(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

// describeNote says what sort of note a hit is, for its heading.
func describeNote(note *rpc.Note) string {
	if note.SupersededBy != "" {
		return plain.Line(note.Kind + " note, superseded by " + note.SupersededBy)
	}
	return plain.Line(note.Kind + " note")
}
