package e2e

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	segment "github.com/blugelabs/bluge_segment_api"
	"github.com/blugelabs/ice"
)

// segmentsWithTerm lists the index's files, in use or not, that have a term. Their
// dictionaries are compressed, so a search of bytes does not find it.
func (u *user) segmentsWithTerm(term string) (paths []string) {
	u.t.Helper()
	files, _ := filepath.Glob(filepath.Join(u.Home, "index", "*", "*.seg"))
	for _, path := range files {
		data, _ := os.ReadFile(path)
		if end := len(data) - crc32.Size; end <= 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
			continue // the daemon is writing it, or has removed it
		}
		s, err := ice.Load(segment.NewDataBytes(data))
		u.must(err)
		for _, field := range s.Fields() {
			dictionary, err := s.Dictionary(field)
			u.must(err)
			found, err := dictionary.Contains([]byte(strings.ToLower(term)))
			if u.must(err); found {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func TestEveryVersionOfAForgottenExchangeLeavesTheIndex(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	tr := u.claude("doomed")
	u.must(tr.Append(tr.Prompt("Discuss zqprompt")))
	for n := range 4 { // each version shares its segment with an exchange that stays
		u.must(tr.Append(tr.Command("run "+marker(n), "zqoutput")))
		u.say(u.claude(marker(n)), "Discuss zqbystander")
		u.sync()
	}
	if len(u.segmentsWithTerm("zqprompt")) == 0 || len(u.segmentsWithTerm("zqoutput")) == 0 {
		t.Fatal("the terms are not seen while they are there")
	}
	u.run(0, "forget", "--session", tr.ID, "--yes")
	u.wantNoTrace("zqprompt", "zqoutput")
	if hits := u.search("zqbystander"); len(hits) != 4 {
		t.Errorf("%d other exchanges are found", len(hits))
	}
}
