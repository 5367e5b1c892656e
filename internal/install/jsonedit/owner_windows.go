package jsonedit

import (
	"io/fs"
	"os"
)

// A new file inherits its folder's access list.
func copyOwner(*os.File, fs.FileInfo) error { return nil }
