//go:build ablate

package ablate

import (
	"os"
	"strconv"
	"strings"
)

// Weight returns value, unless $ABLATE has another, as in "pairs=0,dates=0".
func Weight(name string, value float64) float64 {
	for setting := range strings.SplitSeq(os.Getenv("ABLATE"), ",") {
		if text, ok := strings.CutPrefix(setting, name+"="); ok {
			other, err := strconv.ParseFloat(text, 64)
			if err != nil {
				panic(err)
			}
			return other
		}
	}
	return value
}
