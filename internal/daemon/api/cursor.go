package api

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"

	"aforesaid/internal/recall"
	"aforesaid/internal/store"
)

var errCursor = invalid("cursor is not one that this method gave; pass next_cursor unchanged, or none for the first page")

// A cursor says where a page starts. Its kind keeps it from being used with another list.
type cursor struct {
	kind string
	store.PageKey
}

func (c cursor) String() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Append(nil, c.kind, " ", c.Time, c.Num))
}

// parseCursor reads a cursor of one of the kinds, or "" as the zero cursor.
func parseCursor(text string, kinds ...string) (c cursor, err error) {
	if text == "" {
		return c, nil
	}
	raw, _ := base64.RawURLEncoding.DecodeString(text) // a bad one does not survive the round trip below
	_, _ = fmt.Sscan(string(raw), &c.kind, &c.Time, &c.Num)
	for _, kind := range kinds {
		if c.kind == kind && c.Num > 0 && c.String() == text {
			return c, nil
		}
	}
	return cursor{}, errCursor
}

func pageSize(limit, usual int) (int, error) {
	if limit < 0 || limit > maxHits {
		return 0, invalid("limit is %d; give a number from 1 to %d", limit, maxHits)
	}
	return cmp.Or(limit, usual), nil
}

// cutPage takes rows that were read with one to spare, which shows that there is a next page.
func cutPage[T any](rows []T, size int, kind string, keyOf func(T) store.PageKey) (page []T, next string) {
	if len(rows) <= size {
		return rows, ""
	}
	return rows[:size], cursor{kind, keyOf(rows[size-1])}.String()
}

// A ranking has no fixed order: it shifts as memories arrive and as more of it
// is asked for. So its cursor lists the memories that have been shown.
const rankingCursor = "hits"

func cutRanking(hits []recall.Hit, shown []int64, size int) (page []recall.Hit, next string) {
	hits = slices.DeleteFunc(hits, func(hit recall.Hit) bool { return slices.Contains(shown, hit.Num) })
	if len(hits) <= size || len(shown)+size >= maxHits {
		return hits[:min(size, len(hits))], ""
	}
	raw := []byte(rankingCursor)
	for _, hit := range hits[:size] {
		shown = append(shown, hit.Num)
	}
	for _, num := range shown {
		raw = binary.AppendVarint(raw, num)
	}
	return hits[:size], base64.RawURLEncoding.EncodeToString(raw)
}

func parseShown(text string) (shown []int64, err error) {
	if text == "" {
		return nil, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(text)
	raw, ours := bytes.CutPrefix(raw, []byte(rankingCursor))
	for len(raw) > 0 && len(shown) < maxHits {
		num, size := binary.Varint(raw)
		if size <= 0 {
			break
		}
		shown, raw = append(shown, num), raw[size:]
	}
	if err != nil || !ours || len(raw) > 0 {
		return nil, errCursor
	}
	return shown, nil
}
