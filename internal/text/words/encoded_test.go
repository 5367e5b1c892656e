package words

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
}

func wrapped(text string, width int, lineBreak string) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, lineBreak)
}

func TestEncodedDataHasNoTerms(t *testing.T) {
	picture := base64.StdEncoding.EncodeToString(noise(30_001))
	for name, data := range map[string]string{
		"one line":       picture,
		"an icon":        picture[:240],
		"for a URL":      base64.RawURLEncoding.EncodeToString(noise(3000)),
		"mail":           wrapped(picture, 76, "\r\n"),
		"a certificate":  wrapped(picture[:1000], 64, "\n"),
		"YAML":           wrapped(picture, 76, "\n    "),
		"a JSON string":  wrapped(picture, 76, `\n`),
		"a flat picture": base64.StdEncoding.EncodeToString([]byte(strings.Repeat("\x00\x00\xff", 3000))),
		"encoded text":   base64.StdEncoding.EncodeToString([]byte(strings.Repeat("<svg><path d='M0 0'/> the quick brown fox</svg>\n", 50))),
		"hex":            wrapped(hex.EncodeToString(noise(9000)), 60, "\n"),
	} {
		for _, around := range [][2]string{{"logo (png,", ") shown"}, {"logo png\n", "\nshown"}, {`logo png: "`, `" shown`}} {
			text := around[0] + data + around[1]
			if got := terms(text); got != "logo png show" {
				t.Errorf("%s after %q gives the terms %.200q", name, around[0], got)
			}
			if got := WithoutEncoded(text); len(got) > 30 {
				t.Errorf("%s after %q leaves %.200q", name, around[0], got)
			}
		}
	}
}

func TestLongNamesAreNotEncodedData(t *testing.T) {
	digits := hex.EncodeToString(noise(2000))
	for _, text := range []string{
		strings.Repeat("src/main/java/com/acme/billing/InvoiceExporter/", 100),
		strings.Repeat("/Users/ada/Library/Developer/CoreSimulator/Devices/8F3A1C2E-77B0-4D19-A6E2-0C5D9B41F7AA/data/Containers/Data/Application/1B9E44D0-3C6F-4A85-B2D7-E90F6A13C58B/Library/Caches/Snapshots/Main\n", 30),
		"/var/lib/docker/overlay2/" + wrapped(digits[:192], 64, "/diff/"),
		wrapped(digits[:64*30], 64, "\n"),
		wrapped(strings.ToUpper(digits[:64*30]), 64, "\n"),
		strings.Repeat(wrapped(digits, 40, "\n")+"\n", 3),
		strings.Repeat("TestInvoiceExporter_RetriesTheUploadWhenTheBucketIsUnavailable/with_backoff\n", 100),
		strings.Repeat("AFORESAID_INVOICE_EXPORTER_MAXIMUM_RETRY_COUNT_FOR_UNAVAILABLE_BUCKETS\n", 20),
		"sha512-" + base64.StdEncoding.EncodeToString(noise(64)),
	} {
		if got := WithoutEncoded(text); got != text {
			t.Errorf("%.100q became %.100q", text, got)
		}
	}
}
