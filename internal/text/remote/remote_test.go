package remote

import "testing"

func TestEverySpellingOfARemoteHasOneName(t *testing.T) {
	for want, addresses := range map[string][]string{
		"example.com/acme/shop": {
			"git@example.com:acme/shop.git", "example.com:/acme/shop", "ssh://git@ssh.example.com:443/acme/shop.git",
			"https://Example.com/Acme/Shop/", "git://example.com/acme/shop.git/", "git+ssh://git@example.com/acme//shop",
			"https://ada:hunter2@www.example.com/acme/shop.git", "https://ada@corp.example:hunter2@example.com/acme/shop",
			"https://example.com/acme/shop.git?token=hunter2#main", "ada:hunter2@example.com:acme/shop", "https://example.com/scm/acme/shop.git",
		},
		"dev.azure.com/acme/retail/shop": {"git@ssh.dev.azure.com:v3/acme/retail/shop", "https://acme@dev.azure.com/acme/retail/_git/shop"},
		"example.com/acme/my%20shop":     {"https://example.com/acme/my%20shop", "git@example.com:acme/my shop.git"},
		"/srv/git/Shop.git":              {"/srv/git/Shop.git/", "file:///srv/git/Shop.git"},
		"/srv/shop":                      {"/srv/shop/.git"},
		"": {
			"", "shop", "https:///", "https://example.com/", "https://hunter/2@example.com/acme/shop", "https://ada:hunter/2@example.com/acme/shop",
			"https://ada:12?hunter@example.com/acme/shop", "ext::ssh -i hunter2 example.com",
		},
	} {
		for _, address := range addresses {
			if got := Name(address); got != want {
				t.Errorf("%q is named %q, want %q", address, got, want)
			}
		}
	}
}
