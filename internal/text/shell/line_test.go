package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"aforesaid/internal/text/plain"
)

func TestAPastedLineReachesItsFolderAndRunsNothingElse(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bash on Unix")
	}
	for _, name := range []string{"plain", "two words", "it's", `back\'; echo no; '`, "$(echo no) `echo no` !!", "a\nb\x1b[2J\u202e", "帳簿", "-*"} {
		folder := filepath.Join(t.TempDir(), name)
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
		pasted := Line(folder, []string{"printenv", "PWD"})
		out, err := exec.Command("bash", "-c", pasted).CombinedOutput()
		if err != nil || string(out) != folder+"\n" || plain.Line(pasted) != pasted {
			t.Errorf("%q printed %q, %v", pasted, out, err)
		}
	}
}

func TestPowerShellsQuotesAreDoubled(t *testing.T) {
	if got, want := powerShellWord("C:\\it's ‘$x’\x1b"), `'C:\it''s ‘‘$x’’?'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
