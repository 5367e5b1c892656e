package archive

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"testing"
)

func FuzzArchive(f *testing.F) {
	write := func(t testing.TB, records []Record) []byte {
		var out bytes.Buffer
		_, err := Write(&out, "", func(put func(Record) error) (err error) {
			for _, r := range records {
				err = errors.Join(err, put(r))
			}
			return err
		})
		if err != nil {
			t.Fatalf("what was read cannot be written: %v", err)
		}
		return out.Bytes()
	}
	read := func(data []byte) (records []Record, counts Counts, err error) {
		counts, err = Read(bytes.NewReader(data), func(r Record, _ int) error {
			records = append(records, r)
			return nil
		})
		return records, counts, err
	}
	f.Add(write(f, nil))
	f.Add(write(f, []Record{
		&Tombstone{Hash: "a", Reason: "forgotten"}, &Project{ID: "p", Workspace: "w"}, &Pause{}, &Session{Agent: "claude", Project: "p"},
		&Memory{ID: "m", Project: "p", Kind: "exchange", Entries: []Entry{{Role: "prompt", Text: "é\u2028"}}},
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		// A mutation spoils the checksum, but the records before it have been parsed.
		records, _, err := read(data)
		if fault := new(Error); err != nil && (!errors.As(err, &fault) || fault.Line < 1) {
			t.Errorf("the refusal names no line: %v", err)
		}
		whole := write(t, records)
		again, counts, err := read(whole)
		if err != nil || len(again) != len(records) {
			t.Fatalf("%d records were written, and %d read: %v", len(records), len(again), err)
		}
		body := func(archive []byte) string {
			return fmt.Sprintf("%s", bytes.Split(archive, []byte("\n"))[1:1+len(records)])
		}
		if body(write(t, again)) != body(whole) {
			t.Error("a round trip changed a record")
		}
		if _, crlf, err := read(bytes.ReplaceAll(whole, []byte("\n"), []byte("\r\n"))); err != nil || !maps.Equal(crlf, counts) {
			t.Errorf("with CRLF: %v, %v", crlf, err)
		}
		if _, _, err := read(whole[:len(data)%(len(whole)-1)]); err == nil {
			t.Error("an archive that was cut short passed")
		}
	})
}
