package remotes

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"

	"aforesaid/internal/base/disk"
)

// A key both encrypts and decrypts. Its public half is never written anywhere:
// whoever had that could not read segments, but could make them.
type key struct {
	identity  age.Identity
	recipient age.Recipient
	text      string
}

// parseKey takes the text of one of age's identity files.
func parseKey(text string) (key, error) {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	identities, _ := age.ParseIdentities(strings.NewReader(strings.Join(lines, "\n"))) // its error could quote the file
	if len(identities) == 1 {
		switch identity := identities[0].(type) {
		case *age.X25519Identity:
			return key{identity, identity.Recipient(), identity.String()}, nil
		case *age.HybridIdentity:
			return key{identity, identity.Recipient(), identity.String()}, nil
		}
	}
	return key{}, errors.New("it must have one line that starts with AGE-SECRET-KEY-; copy it again from a machine that has the remote")
}

// readKey makes up a key, and writes nothing, if there is no file at path.
func readKey(path string) (_ key, isNew bool, err error) {
	const longest = 64 << 10
	raw, _, err := disk.ReadSmall(path, longest)
	if errors.Is(err, fs.ErrNotExist) {
		identity, err := age.GenerateX25519Identity()
		if err != nil {
			return key{}, false, err
		}
		return key{identity, identity.Recipient(), identity.String()}, true, nil
	}
	if err != nil {
		return key{}, false, fmt.Errorf("cannot read the key file: %w", err)
	}
	k, err := parseKey(disk.Text(raw))
	if err != nil {
		return key{}, false, fmt.Errorf("%s is not a key file: %w", path, err)
	}
	return k, false, nil
}

func (k key) write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return disk.WriteFile(path, []byte("# The key of an aforesaid remote. Whoever has it can read and write all that is there.\n"+k.text+"\n"), 0o600)
}
