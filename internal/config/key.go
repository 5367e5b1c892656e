package config

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/config/tomlfile"
)

// A key reads one setting into its field.
type key struct {
	name  string
	reset func()
	// privacy marks a list that limits what is stored, which nothing may shorten.
	privacy bool
	// set takes a TOML value. It leaves the field alone when it fails.
	set func(value any) error
	// fromText turns a variable into a TOML value, or returns it for set to refuse.
	fromText func(text string) any
}

// newKey makes a key whose values pass through read.
func newKey[T any](name string, field *T, standard T, read func(any) (T, error), fromText func(string) any) key {
	return key{
		name:     name,
		reset:    func() { *field = standard },
		fromText: fromText,
		set: func(value any) error {
			checked, err := read(value)
			if err == nil {
				*field = checked
			}
			return err
		},
	}
}

func asText(text string) any { return text }

func asNumber(text string) any {
	if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
		return n
	}
	return text
}

func asBoolean(text string) any {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "1", "yes", "on":
		return true
	case "false", "0", "no", "off":
		return false
	}
	return text
}

func number(name string, field *int, standard, low, high int) key {
	return newKey(name, field, standard, func(value any) (int, error) {
		n, ok := value.(int64)
		if !ok || n < int64(low) || n > int64(high) {
			return 0, mismatch(value, fmt.Sprintf("a whole number from %d to %d, without quotes", low, high))
		}
		return int(n), nil
	}, asNumber)
}

func boolean(name string, field *bool, standard bool) key {
	return newKey(name, field, standard, func(value any) (bool, error) {
		on, ok := value.(bool)
		if !ok {
			return false, mismatch(value, "true or false, without quotes")
		}
		return on, nil
	}, asBoolean)
}

// choice makes a key whose default is the first of choices.
func choice(name string, field *string, choices ...string) key {
	return newKey(name, field, choices[0], func(value any) (string, error) {
		word, _ := value.(string)
		word = strings.ToLower(strings.TrimSpace(word))
		if !slices.Contains(choices, word) {
			return "", mismatch(value, `one of "`+strings.Join(choices, `", "`)+`"`)
		}
		return word, nil
	}, asText)
}

func text(name string, field *string, maxBytes int) key {
	return newKey(name, field, "", func(value any) (string, error) {
		words, ok := value.(string)
		if !ok {
			return "", mismatch(value, "text in quotes")
		}
		if len(words) > maxBytes {
			return "", fmt.Errorf("found %d bytes; shorten it to %d", len(words), maxBytes)
		}
		return strings.TrimSpace(words), nil
	}, asText)
}

// list makes a key whose items pass through read. It drops repeats.
func list(name string, field *[]string, example string, read func(any) (string, error), fromText func(string) any) key {
	return newKey(name, field, nil, func(value any) (items []string, err error) {
		values, ok := value.([]any)
		if !ok {
			return nil, mismatch(value, "a list, as in "+example)
		}
		for _, value := range values {
			item, err := read(value)
			if err != nil {
				return nil, err
			}
			items = withNew(items, item)
		}
		return items, nil
	}, fromText)
}

// withNew returns list with the items that it lacks. It does not change list, which Settings may share.
func withNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}

func file(name string, field *string) key {
	return newKey(name, field, "", func(value any) (string, error) {
		path, err := absolutePath(value)
		if err != nil && value != "" { // the value is not quoted, since it may be the secret itself
			return "", errors.New(`write the path of a file, absolute or starting with "~/", in single quotes if it has backslashes`)
		}
		return path, nil
	}, asText)
}

func address(name string, field *string, schemes ...string) key {
	return newKey(name, field, "", func(value any) (string, error) {
		text, _ := value.(string)
		text = strings.TrimSpace(text)
		parsed, err := url.Parse(text)
		if value != "" && (err != nil || parsed.Hostname() == "" || !slices.Contains(schemes, parsed.Scheme)) { // the value is not quoted, since it may hold a password
			return "", fmt.Errorf(`write an address that starts with %s://, as in "https://example.com:8080"`, strings.Join(schemes, ":// or "))
		}
		return text, nil
	}, asText)
}

func absolutePath(value any) (string, error) {
	path, _ := value.(string)
	// In double quotes, "C:\temp\new" is valid TOML with a tab and a newline.
	if strings.ContainsFunc(path, unicode.IsControl) {
		return "", errors.New(`a path has a control character; put paths with backslashes in single quotes, as in 'C:\notes'`)
	}
	// The daemon's working folder is not the user's, so a relative path names nothing.
	path = paths.Expand(strings.TrimSpace(path))
	if !filepath.IsAbs(path) {
		return "", mismatch(value, `a path that is absolute or starts with "~/"`)
	}
	return filepath.Clean(path), nil
}

// asPathList reads a TOML list, or paths separated as in PATH.
func asPathList(text string) any {
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		file, err := tomlfile.Parse("", []byte("list = "+text))
		if err != nil {
			return text
		}
		return file.Values["list"]
	}
	list := []any{}
	for _, path := range filepath.SplitList(text) {
		if path != "" {
			list = append(list, path)
		}
	}
	return list
}

func mismatch(value any, want string) error {
	var found string
	switch value := value.(type) {
	case string:
		found = fmt.Sprintf("%.80q", value)
	case float64:
		found = fmt.Sprintf("the decimal number %v", value)
	case []any:
		found = "a list"
	case map[string]any:
		found = "a table"
	default:
		found = fmt.Sprint(value)
	}
	return fmt.Errorf("found %s; write %s", found, want)
}
