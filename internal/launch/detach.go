package launch

import "os/exec"

// Detach has cmd start outside this process's terminal and process group.
func Detach(cmd *exec.Cmd) { detach(cmd) }
