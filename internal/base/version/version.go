// Package version says which release this program is.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set with -ldflags "-X aforesaid/internal/base/version.release=1.2.3".
var release string

// String returns the version, without a leading "v".
func String() string {
	if release != "" {
		return strings.TrimPrefix(release, "v")
	}
	// An untagged checkout is stamped v0.0.0-TIME-COMMIT, which names no release.
	info, ok := debug.ReadBuildInfo()
	if ok && strings.HasPrefix(info.Main.Version, "v") && !strings.HasPrefix(info.Main.Version, "v0.0.0-") {
		return info.Main.Version[1:]
	}
	return "0.1.0-dev"
}
