// Package remote gives a git remote one name, however its address is spelled.
package remote

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

const maxAddressBytes = 2048

// Name returns the host and path of a remote, as in "example.com/acme/shop", or the
// absolute path of a local one. It never holds the user, the password or the query,
// and is empty for an address that is not understood.
func Name(address string) string {
	address = strings.TrimSpace(address)
	if len(address) > maxAddressBytes {
		return ""
	}
	if local := strings.TrimPrefix(address, "file://"); IsLocal(local) {
		return strings.TrimSuffix(path.Clean(local), "/.git")
	}
	if !strings.Contains(address, "://") { // [user@]host:path
		host, rest, ok := strings.Cut(address[strings.LastIndexByte(address, '@')+1:], ":")
		if !ok || strings.HasPrefix(rest, ":") { // two colons name a helper program
			return ""
		}
		address = "ssh://" + host + "/" + rest
	}
	parsed, err := url.Parse(address)
	// An @ after the host shows a password with an unescaped slash or question mark.
	if err != nil || parsed.Hostname() == "" || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
		return ""
	}
	host := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(parsed.Hostname()), "www."), "ssh.")
	repository := strings.Trim(strings.TrimSuffix(path.Clean("/"+strings.ToLower(parsed.Path)), ".git"), "/")
	if repository == "" {
		return ""
	}
	return host + "/" + strings.ReplaceAll(withoutTransport(repository), " ", "%20")
}

// withoutTransport drops the folders that Azure DevOps and Bitbucket put in the
// address for only one of SSH and HTTPS.
func withoutTransport(repository string) string {
	folders := strings.Split(repository, "/")
	if len(folders) > 2 && (folders[0] == "v3" || folders[0] == "scm") {
		folders = folders[1:]
	}
	return strings.Join(slices.DeleteFunc(folders, func(folder string) bool { return folder == "_git" }), "/")
}

// IsLocal reports whether a name is the absolute path of a folder, on any system.
func IsLocal(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 2 && name[1] == ':' && (name[2] == '/' || name[2] == '\\')
}

// Repository is the last part of a name, which a fork or a change of owner keeps.
func Repository(name string) string {
	return strings.TrimSuffix(name[strings.LastIndexAny(name, `/\`)+1:], ".git")
}
