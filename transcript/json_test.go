package transcript

import (
	"testing"

	"github.com/tidwall/gjson"
)

func FuzzObjectAgreesWithGJSON(f *testing.F) {
	f.Add(`{ "a" : "x\\", "b\"":[1,{"c":"]\"}"}] ,"":null,"d":-1.5e3 , "e":{},"f":true}`)
	f.Add(`{}`)
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := parseObject(text)
		if !ok {
			return
		}
		want := object{}
		gjson.Parse(text).ForEach(func(name, value gjson.Result) bool {
			want = append(want, field{name.Str, value.Raw})
			return true
		})
		equal(t, text, got, want)
	})
}
