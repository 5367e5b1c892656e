package redact

import "strings"

const maxRow = 4 * lookahead

// cell returns the text between two delimiters, without blanks and quotes.
func cell(s string, start, end int) span {
	padding := func(c byte) bool { return isBlank(c) || isQuote(c) || c == '*' || c == '\r' }
	start = skip(s, start, end-start, padding)
	return span{start, skipBack(s, end, end-start, padding)}
}

// cells splits the line that starts at i. A line too long for a row has none.
func cells(s string, i int, delimiter byte) (row []span, next int) {
	end := skip(s, i, maxRow, func(c byte) bool { return c != '\n' })
	for end-i < maxRow || row != nil {
		stop := skip(s, i, end-i, func(c byte) bool { return c != delimiter })
		row = append(row, cell(s, i, stop))
		if i = stop + 1; stop == end {
			break
		}
	}
	return row, end + 1
}

// A table finds the values beside and below a cell that holds a secret's name.
type table struct {
	// read is where the last look below a heading ended, so that none starts within it.
	read, heading int
}

// find looks at the cell that has a keyword at index at.
func (t *table) find(s string, at int) (found []span) {
	inCell := func(c byte) bool { return isBase64URL(c) || c == ' ' || isQuote(c) || c == '*' || c == '\r' }
	start, end := skipBack(s, at, maxName, inCell), skip(s, at, maxName, inCell)
	delimiter := byteAt(s, end)
	if delimiter == '\n' || delimiter == 0 {
		delimiter = byteAt(s, start-1)
	}
	if before := byteAt(s, start-1); delimiter != '|' && delimiter != ',' && delimiter != '\t' || before != delimiter && before != '\n' && before != 0 {
		return nil
	}
	own := cell(s, start, end)
	name := s[own.start:own.end]
	level := secrecyOf(name)
	line := skipBack(s, start, maxRow, func(c byte) bool { return c != '\n' })
	if level != tokenName && level != passwordName || strings.Count(name, " ") > 2 || line > 0 && s[line-1] != '\n' {
		return nil
	}
	// Descriptions and types stand in such cells too, so a value must not look like a word.
	isSecret := func(c span) bool {
		return all(s[c.start:c.end], func(c byte) bool { return isBare(c) && c != '=' || c == '=' && level == tokenName }) &&
			value{span: c}.isSecret(s, name, level)
	}
	row, next := cells(s, line, delimiter)
	column := strings.Count(s[line:start], string(delimiter))
	if delimiter == '|' && byteAt(s, start-1) == '|' && column+2 < len(row) && isSecret(row[column+1]) {
		return row[column+1 : column+2]
	}
	if line < t.read && line != t.heading || column >= len(row) || !isHeading(s, row, delimiter) {
		return nil
	}
	for next < min(len(s), line+maxKeyBlock) {
		below, after := cells(s, next, delimiter)
		if len(below) == len(row) && isSecret(below[column]) {
			found = append(found, below[column])
		} else if len(below) != len(row) && !all(s[next:min(len(s), after-1)], isRuling) {
			break
		}
		next = after
	}
	t.read, t.heading = next, line
	return found
}

// isRuling reports whether c can be part of the line under a heading, in ASCII or in box-drawing characters.
func isRuling(c byte) bool { return c == '-' || c == '+' || c == '=' || c == '\r' || c >= 0x80 }

// isHeading tells the names of columns from a list in code, which ends in a comma or is indented.
func isHeading(s string, row []span, delimiter byte) bool {
	for _, c := range row {
		if delimiter != '|' && c.start == c.end || !all(s[c.start:c.end], func(c byte) bool { return isDotted(c) || c == ' ' }) {
			return false
		}
	}
	return true
}
