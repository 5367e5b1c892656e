//go:build unix

package hooks

import "golang.org/x/text/encoding/charmap"

func systemCodePage() *charmap.Charmap { return nil }
