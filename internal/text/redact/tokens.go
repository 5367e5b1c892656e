package redact

import "strings"

// tokenShape is a credential that starts with a known prefix. Lengths are
// lenient, because providers change them and people paste parts.
type tokenShape struct {
	name     string
	prefixes string // separated by spaces; case matters
	body     func(byte) bool
	shortest int    // bytes of body
	traits   uint8  // see below
	sample   string // a body that the tests expect to be caught after each prefix
}

const (
	// ambiguous prefixes also start ordinary names, so the body needs a long unbroken run.
	ambiguous = 1 << iota
	// public prefixes are no part of the secret and stay.
	public
)

const (
	sampleMixed = "q7Rk2Vw9" + "Lz4Tn8Bc" + "3Hy6Jd1M" + "f5Gs0PaXe7Uo"
	sampleHex   = "9f3a61c0" + "7be24d58" + "a1c90e6f" + "3b72d845"
)

var tokenShapes = []tokenShape{
	{"Anthropic", "sk-ant-", isBase64URL, 12, 0, "api03-" + sampleMixed},
	{"OpenAI, OpenRouter, Langfuse", "sk-proj- sk-svcacct- sk-admin- sk-or-v1- sk-lf-", isBase64URL, 16, 0, sampleMixed},
	{"OpenAI and its imitators", "sk- sk_", isBase64URL, 20, ambiguous, sampleMixed},
	{"AWS key id", "AKIA ASIA ABIA ACCA", isUpperNum, 16, 0, "Q7RK2VW5" + "LZ4TN3BC"},
	{"AWS Bedrock", "ABSK bedrock-api-key-", isBase64, 32, ambiguous, sampleMixed},
	{"AWS session", "IQoJb3JpZ2lu FwoGZXIvYXdz", isBase64, 20, 0, sampleMixed},
	{"GitHub", "ghp_ gho_ ghu_ ghs_ ghr_", isWord, 16, 0, sampleMixed},
	{"GitHub fine-grained", "github_pat_", isWord, 20, 0, "11AB_" + sampleMixed},
	{"GitLab", "glpat- gldt- glrt- glptt- glcbt- gloas- glagent- glsoat- glffct- glft- glimt- GR1348941", isDotted, 16, 0, sampleMixed},
	{"Slack", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxd- xoxe- xoxe. xapp-", isTokenChar, 10, 0, "2048-4096-" + sampleMixed},
	{"Slack webhook", "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", isURLPath, 16, public, "T01/B02/" + sampleMixed},
	{"Discord webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", isURLPath, 24, public, "1024/" + sampleMixed},
	{"Telegram bot", "api.telegram.org/bot", func(c byte) bool { return isBase64URL(c) || c == ':' }, 30, public, "1024:" + sampleMixed},
	{"Stripe", "sk_live_ sk_test_ sk_prod_ rk_prod_ rk_live_ rk_test_ whsec_", isAlnum, 12, 0, sampleMixed},
	{"Google API", "AIza", isBase64URL, 24, 0, sampleMixed},
	{"Google OAuth", "GOCSPX- ya29.", isDotted, 16, 0, sampleMixed},
	{"Google refresh", "1//0", isBase64URL, 30, 0, sampleMixed},
	{"npm", "npm_", isAlnum, 24, 0, sampleMixed},
	{"PyPI", "pypi-AgE", isBase64URL, 16, 0, sampleMixed},
	{"PyPI, RubyGems, Docker Hub", "pypi- rubygems_ dckr_pat_", isBase64URL, 24, ambiguous, sampleMixed},
	{"Hugging Face", "hf_ api_org_", isAlnum, 24, 0, sampleMixed},
	{"SendGrid", "SG.", isDotted, 32, ambiguous, "k2Vw9Lz4." + sampleMixed},
	{"Mailgun", "key-", isHex, 32, 0, sampleHex},
	{"Groq, xAI, Perplexity, Replicate", "gsk_ xai- pplx- r8_", isAlnum, 28, 0, sampleMixed},
	{"NVIDIA, Tavily, Pinecone, LangSmith", "nvapi- tvly- pcsk_ lsv2_", isBase64URL, 24, ambiguous, sampleMixed},
	{"DigitalOcean", "dop_v1_ doo_v1_ dor_v1_", isAlnum, 24, 0, sampleHex},
	{"Shopify", "shpat_ shpss_ shpca_ shppa_", isAlnum, 24, 0, sampleHex},
	{"Square", "sq0atp- sq0csp-", isBase64URL, 20, 0, sampleMixed},
	{"Databricks", "dapi", isHex, 32, 0, sampleHex},
	{"Supabase, Netlify, Notion, Linear", "sbp_ sb_secret_ nfp_ ntn_ lin_api_", isBase64URL, 24, ambiguous, sampleMixed},
	{"Vault, Doppler, Tailscale", "hvs. hvb. dp.pt. dp.st. tskey-", isDotted, 24, ambiguous, sampleMixed},
	{"Grafana, Sentry, Atlassian", "glsa_ glc_ sntrys_ sntryu_ ATATT3", isTokenChar, 24, ambiguous, sampleMixed},
	{"Postman, Pulumi, Figma, PlanetScale", "PMAK- pul- figd_ pscale_tkn_ pscale_pw_ pscale_oauth_", isBase64URL, 28, ambiguous, sampleMixed},
	{"1Password, Adobe, Artifactory, Clojars, Grafana", "ops_eyJ p8e- AKCp cmVmdGtu CLOJARS_ eyJrIjoi", isBase64, 32, ambiguous, sampleMixed},
	{"Alibaba", "LTAI", isAlnum, 20, ambiguous, sampleMixed},
	{"Duffel, Dynatrace, Shippo, Brevo, Flutterwave", "duffel_test_ duffel_live_ dt0c01. shippo_live_ shippo_test_ xkeysib- FLWSECK- FLWSECK_TEST-", isDotted, 32, ambiguous, sampleMixed},
	{"EasyPost, Facebook, Infracost, Prefect, ReadMe", "EZAK EZTK EAAM EAAC ico- pnu_ rdme_", isAlnum, 32, ambiguous, sampleMixed},
	{"Fly.io", "fo1_ fm1a_ fm1r_ fm2_", isTokenChar, 36, ambiguous, sampleMixed},
	{"Frame.io, Heroku, OpenShift, Scalingo, Sourcegraph", "fio-u- HRKU- sha256~ tk-us- sgp_ s-s4t2ud- s-s4t2af-", isBase64URL, 36, 0, sampleMixed},
	{"1Password secret key", "A3-", func(c byte) bool { return isUpperNum(c) || c == '-' }, 36, 0, "Q7RK2V-W5LZ4TN3BCQ-" + "7RK2V-W5LZ4-TN3BC"},
	{"Cloudflare origin", "v1.0-", func(c byte) bool { return isHex(c) || c == '-' }, 64, 0, sampleHex + "-" + sampleHex},
	{"Harness", "pat. sat.", isDotted, 64, ambiguous, sampleMixed + "." + sampleMixed},
	{"GitLab session", "_gitlab_session=", isAlnum, 32, public, sampleHex},
	{"JWT in base64", "ZXlKaGJHY2lPaU ZXlKMGVYQWlPaU", isTokenChar, 32, 0, sampleMixed},
	{"SettleMint", "sm_aat_ sm_pat_ sm_sat_", isAlnum, 16, 0, sampleMixed},
	{"Terraform", ".atlasv1.", isTokenChar, 36, public, sampleMixed},
	{"Teams webhook", ".webhook.office.com/webhookb2/", func(c byte) bool { return isURLPath(c) || c == '@' }, 36, public, sampleMixed},
	{"age", "AGE-SECRET-KEY-1", isUpperNum, 24, 0, "Q7RK2VW5LZ4T" + "N3BCQ7RK2VW5"},
	{"PEM block in base64", "LS0tLS1CRUdJTiBQUklWQVRF LS0tLS1CRUdJTiBSU0EgUFJJ LS0tLS1CRUdJTiBFQyBQUklW", isBase64, 24, 0, sampleMixed},
}

func (t tokenShape) find(s string, at int, prefix string) span {
	if !strings.HasPrefix(s[at:], prefix) {
		return span{}
	}
	start := at + len(prefix)
	// A long prefix counts even when it is joined to the word before.
	if (t.traits&ambiguous != 0 || len(prefix) < 7 && prefix != "ghp_" && prefix != "AKIA") && !startsWord(s, at) {
		return span{}
	}
	body := s[start:skip(s, start, lookahead, t.body)]
	if len(body) < t.shortest || t.traits&ambiguous != 0 && longestRun(body, isAlnum) < 18 || isExampleBody(body) {
		return span{}
	}
	end := trimFullStops(s, skip(s, start, len(s), t.body))
	if t.traits&public != 0 {
		return span{start, end}
	}
	return span{at, end}
}

// findEntraSecret finds a client secret of Microsoft Entra, whose mark follows its first three characters.
func findEntraSecret(s string, at int) span {
	inSecret := func(c byte) bool { return isDotted(c) || c == '~' }
	start, end := skipBack(s, at, 4, inSecret), skip(s, at, 40, inSecret)
	if at-start != 3 || end-start < 37 || !isRandom(s[start:end]) {
		return span{}
	}
	return span{start, trimFullStops(s, end)}
}

// isExampleBody recognises the bodies that documentation puts after a prefix.
func isExampleBody(body string) bool {
	if strings.Trim(body, "xX-_./") == "" {
		return true
	}
	return longestRun(body, isAlnum) < 16 && anyOf(strings.ToLower(body), strings.Contains, "your", "placeholder", "-here", "_here")
}

// trimFullStops leaves out the full stop of a sentence that ends with a secret.
func trimFullStops(s string, end int) int {
	return skipBack(s, end, 3, func(c byte) bool { return c == '.' })
}

func findTwilioKey(s string, at int) span {
	end := skip(s, at+2, 33, isHex)
	if s[at:at+2] != "SK" || end-at != 34 || !startsWord(s, at) || isAlnum(byteAt(s, end)) {
		return span{}
	}
	return span{at, end}
}

func findJWT(s string, at int) span {
	if s[at:at+3] != "eyJ" || !startsWord(s, at) {
		return span{}
	}
	limit := maxKeyBlock // a header may carry certificates
	if isBase64URL(byteAt(s, at-1)) {
		limit = lookahead
	}
	header := skip(s, at, limit, isBase64URL)
	if header-at < 10 || byteAt(s, header) != '.' || skip(s, header+1, 8, isDotted)-header <= 8 {
		return span{}
	}
	return span{at, trimFullStops(s, skip(s, header, len(s), isDotted))}
}
