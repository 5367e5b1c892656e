package store

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"
)

// No i, l, o or u, which are easy to misread.
var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// ID derives an id from what it names. Sixty bits make a collision among a
// million memories a one in two million chance.
func ID(names ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return idEncoding.EncodeToString(sum[:8])[:12]
}
