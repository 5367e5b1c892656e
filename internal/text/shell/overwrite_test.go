package shell

import "testing"

func TestWhatOverwritesOrSkipsHooksIsDestructive(t *testing.T) {
	for command, want := range map[string]bool{
		"cp a.conf b.conf": true, "cp -n a.conf b.conf": false, "ln -sf a b": true, "ln -s a b": false,
		"git checkout Makefile": true, "git checkout -b work": false, "LEFTHOOK=0 git commit -m x": true,
	} {
		if got := Steps(command)[0].Destructive; got != want {
			t.Errorf("%s: destructive is %v", command, got)
		}
	}
}
