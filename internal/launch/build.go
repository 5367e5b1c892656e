package launch

import (
	"fmt"
	"hash/fnv"
	"io"
	"os"
)

// Build identifies a program's build: the same for a copy, and "" for a file
// that cannot be read. Only the ends are read, since the linker puts its own
// hash of the whole near the start.
func Build(exe string) string {
	const end = 64 << 10
	file, err := os.Open(exe)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	hash := fnv.New64a()
	fmt.Fprint(hash, info.Size())
	for _, offset := range []int64{0, max(0, info.Size()-end)} {
		if _, err := io.Copy(hash, io.NewSectionReader(file, offset, end)); err != nil {
			return ""
		}
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}
