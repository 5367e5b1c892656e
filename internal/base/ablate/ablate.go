//go:build ablate

package ablate

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
)

// Weight returns value, unless $ABLATE has another, as in "pairs=0,dates=0".
func Weight(name string, value float64) float64 {
	for setting := range strings.SplitSeq(os.Getenv("ABLATE"), ",") {
		if text, ok := strings.CutPrefix(setting, name+"="); ok {
			return must(strconv.ParseFloat(text, 64))
		}
	}
	return value
}

// File returns content, unless the variable names a file to read in its place.
func File(variable string, content []byte) []byte {
	if path := os.Getenv(variable); path != "" {
		return must(os.ReadFile(path))
	}
	return content
}

// Record appends a line of JSON to the file that the variable names, if it names one.
func Record(variable string, value any) {
	if path := os.Getenv(variable); path != "" {
		file := must(os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
		defer file.Close()
		must(file.Write(append(must(json.Marshal(value)), '\n')))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
