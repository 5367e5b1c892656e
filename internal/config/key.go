package config

import (
	"errors"
	"fmt"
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

func number(name string, field *int, standard, low, high int) key {
	return key{
		name:  name,
		reset: func() { *field = standard },
		set: func(value any) error {
			n, ok := value.(int64)
			if !ok || n < int64(low) || n > int64(high) {
				return mismatch(value, fmt.Sprintf("a whole number from %d to %d, without quotes", low, high))
			}
			*field = int(n)
			return nil
		},
		fromText: func(text string) any {
			if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
				return n
			}
			return text
		},
	}
}

func boolean(name string, field *bool, standard bool) key {
	return key{
		name:  name,
		reset: func() { *field = standard },
		set: func(value any) error {
			on, ok := value.(bool)
			if !ok {
				return mismatch(value, "true or false, without quotes")
			}
			*field = on
			return nil
		},
		fromText: func(text string) any {
			switch strings.ToLower(strings.TrimSpace(text)) {
			case "true", "1", "yes", "on":
				return true
			case "false", "0", "no", "off":
				return false
			}
			return text
		},
	}
}

// choice makes a key whose default is the first of choices.
func choice(name string, field *string, choices ...string) key {
	return key{
		name:  name,
		reset: func() { *field = choices[0] },
		set: func(value any) error {
			word, _ := value.(string)
			if word = strings.ToLower(strings.TrimSpace(word)); !slices.Contains(choices, word) {
				return mismatch(value, `one of "`+strings.Join(choices, `", "`)+`"`)
			}
			*field = word
			return nil
		},
		fromText: func(text string) any { return text },
	}
}

func text(name string, field *string, maxBytes int) key {
	return key{
		name:  name,
		reset: func() { *field = "" },
		set: func(value any) error {
			words, ok := value.(string)
			if !ok {
				return mismatch(value, "text in quotes")
			}
			if len(words) > maxBytes {
				return fmt.Errorf("found %d bytes; shorten it to %d", len(words), maxBytes)
			}
			*field = strings.TrimSpace(words)
			return nil
		},
		fromText: func(text string) any { return text },
	}
}

func folders(name string, field *[]string) key {
	return key{
		name:  name,
		reset: func() { *field = nil },
		set: func(value any) error {
			list, ok := value.([]any)
			if !ok {
				return mismatch(value, `a list, as in ["~/notes"]`)
			}
			var paths []string
			for _, item := range list {
				path, err := folder(item)
				if err != nil {
					return err
				}
				if !slices.Contains(paths, path) {
					paths = append(paths, path)
				}
			}
			*field = paths
			return nil
		},
		fromText: folderList,
	}
}

func file(name string, field *string) key {
	return key{
		name:  name,
		reset: func() { *field = "" },
		set: func(value any) error {
			path, err := folder(value)
			if err != nil && value != "" { // the value is not quoted, since it may be the secret itself
				return errors.New(`write the path of a file, absolute or starting with "~/", in single quotes if it has backslashes`)
			}
			*field = path
			return nil
		},
		fromText: func(text string) any { return text },
	}
}

func folder(value any) (string, error) {
	path, _ := value.(string)
	// In double quotes, "C:\temp\new" is valid TOML with a tab and a newline.
	if strings.ContainsFunc(path, unicode.IsControl) {
		return "", errors.New(`a path has a control character; put paths with backslashes in single quotes, as in 'C:\notes'`)
	}
	// The daemon's working folder is not the user's, so a relative path names nothing.
	if path = paths.Expand(strings.TrimSpace(path)); !filepath.IsAbs(path) {
		return "", mismatch(value, `a path that is absolute or starts with "~/"`)
	}
	return filepath.Clean(path), nil
}

// folderList reads a TOML list, or paths separated as in PATH.
func folderList(text string) any {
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
