package launch

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"os"

	"aforesaid/internal/base/disk"
)

// Build identifies a program's build: the same for a copy, and "" for a file
// that cannot be read. Only the ends are read, since the linker puts its own
// hash of the whole near the start.
func Build(exe string) string {
	const size = 64 << 10
	info, statErr := os.Stat(exe)
	start, startErr := disk.ReadStart(exe, size)
	end, endErr := disk.ReadEnd(exe, size)
	if cmp.Or(statErr, startErr, endErr) != nil {
		return ""
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%d%s%s", info.Size(), start, end)
	return fmt.Sprintf("%016x", hash.Sum64())
}
