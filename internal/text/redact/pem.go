package redact

import "strings"

const (
	dashes = "-----"
	// maxKeyBlock is how far an END line is looked for. Longer keys are followed line by line.
	maxKeyBlock = 8 << 10
	// keyLine is the shortest run of base64 that is taken for a line of a key.
	keyLine = 20
)

// keyMarker returns the end of the BEGIN or END line of a private key at i, or 0.
func keyMarker(s string, i int) int {
	start := i + len(dashes)
	end := skip(s, start, 48, func(c byte) bool { return isUpperNum(c) || c == ' ' })
	if !strings.Contains(s[start:end], "PRIVATE KEY") {
		return 0
	}
	return skip(s, end, len(dashes), func(c byte) bool { return c == '-' })
}

// findKeyBlock finds a private key, however its lines are quoted, escaped or
// numbered. A BEGIN line with no key after it, as in a parser, is left alone.
func findKeyBlock(s string, at int) span {
	body := keyMarker(s, at)
	if body == 0 {
		return span{}
	}
	end := keyLines(s, body)
	near := s[body:min(len(s), body+maxKeyBlock)]
	if n := strings.Index(near, dashes); n >= 0 && strings.HasPrefix(near[n:], dashes+"END") {
		onlyKey := count(near[:n], isBase64) >= 6 && all(near[:n], func(c byte) bool {
			return isBase64(c) || c <= ' ' || c == '\\' || c == '.'
		})
		if end > body || onlyKey {
			end = max(end, body+n, keyMarker(s, body+n))
		}
	}
	if end == body {
		return span{}
	}
	return span{at, end}
}

// keyLines returns the end of the lines of base64 that follow i.
func keyLines(s string, i int) int {
	end := i
	gap := 160 // room for the headers of an encrypted key
	for i < len(s) && i-end <= gap && !strings.HasPrefix(s[i:], dashes) {
		run := skip(s, i, len(s), isBase64)
		line := s[i:run]
		// The first line may be cut short, but then it has a key's usual start.
		first := gap > lookahead/2 && i-end <= 4 && anyOf(strings.TrimPrefix(line, "n"), strings.HasPrefix, "MII", "MHc", "MC4", "b3Bl")
		// Any line may be cut short by the end of the text, and the last one is padded.
		last := gap <= lookahead/2 && i-end <= 2 && run > i && (run == len(s) || s[run-1] == '=')
		if first || last || len(line) >= keyLine && (len(line) >= 60 || isRandom(line)) {
			end = run
			if count(line, isLower) > 0 || len(line) >= 60 {
				gap = 96 // room for a file name and line number
			}
		}
		i = max(run, i+1)
	}
	return end
}

// findKeyBlockTail finds the end of a key whose beginning was cut off.
func findKeyBlockTail(s string, at int) span {
	end := keyMarker(s, at)
	if end == 0 {
		return span{}
	}
	start := at
	for i, lines := at, 0; ; lines++ {
		lineEnd := skipBack(s, i, 16, func(c byte) bool { return c <= ' ' || c == '\\' })
		i = skipBack(s, lineEnd, maxKeyBlock, isBase64)
		if lineEnd-i >= 2*keyLine {
			start = i
		} else if lines > 0 {
			break
		}
	}
	if start == at {
		return span{}
	}
	return span{start, end}
}

// keyBlockAround returns the start of the private key that covers i, or else i.
func keyBlockAround(s string, i int) int {
	const begin = dashes + "BEGIN"
	last := strings.LastIndex(s[:min(len(s), i+len(begin))], begin)
	if last >= 0 && findKeyBlock(s, last).end > i {
		return last
	}
	return i
}
