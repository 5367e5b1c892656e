package mention

import "testing"

func TestWhatCountsAsAMention(t *testing.T) {
	for _, c := range []struct {
		query    string
		has, not []string
	}{
		{"redis", []string{"REDIS_HOST=db", "useRedisCache", "backup_redis", "\x1b[01;31mredis", "re\x1b[1mdis", `a\nredis`, `\u0022redis`, "k%3Dredis", "run -predis", "re\u200bdis"},
			[]string{"rediscover", "predis", "red is"}},
		{"cat", []string{"two cats", "CAT."}, []string{"concatenate", "catalogue"}},
		{"max_age", []string{"maxAge", "max-age"}, []string{"max", "age"}},
		{"café", []string{"cafe\u0301", "CAFÉ", "cafe"}, []string{"cafeteria"}},
		{"hunt3r", []string{"xxhunt3ryy"}, []string{"hunter"}},
		{"密钥", []string{"这个密钥是"}, []string{"密码"}},
		{"the", []string{"in the end"}, []string{"other"}},
		{`"project falcon"`, []string{"Project\n  Falcon", "project\u00a0\x1b[1mfalcon"}, []string{"falcon project", "project"}},
		{"narwhal?", []string{"the narwhal is here"}, []string{"why?"}},
		{"`tapir`,", []string{"Tapirs sleep"}, []string{"`other`,"}},
		{"O’Malley", []string{"O'Malley said", "O’Malley"}, []string{"Malley"}},
		{".env", []string{"cat .env"}, []string{"the env command"}},
		{".*", []string{"a.*b"}, []string{"anything"}},
	} {
		word := Parse(c.query)[0]
		for want, texts := range map[bool][]string{true: c.has, false: c.not} {
			for _, text := range texts {
				if NewText(text).Has(word) != want {
					t.Errorf("%q in %q: want %v", c.query, text, want)
				}
			}
		}
	}
}
