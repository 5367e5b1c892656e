package redact

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

// Secrets are joined from parts, so that scanners do not take them for real ones.
const (
	password = "hunt" + "er2!x9"
	jwt      = "eyJ" + "hbGciOiJIUzI1NiJ9." + "eyJ" + "zdWIiOiIxMjM0In0." + sampleMixed
	beginKey = dashes + "BEGIN RSA " + "PRIVATE KEY" + dashes
	endKey   = dashes + "END RSA " + "PRIVATE KEY" + dashes
	uuid     = "3f2b8c1e-9d4a-4e7b-a6c5-0f1e2d3c4b5a"
)

// keyBody returns lines of random base64 joined by separator.
func keyBody(lines int, separator string) string {
	random := rand.NewChaCha8([32]byte{1})
	out := make([]string, lines)
	for i := range out {
		var raw [48]byte
		_, _ = random.Read(raw[:])
		out[i] = base64.StdEncoding.EncodeToString(raw[:])
	}
	return strings.Join(out, separator)
}

// caught holds texts in which § stands for the secret.
var caught = []struct {
	secret string
	texts  []string
}{
	{password, []string{
		"DB_PASSWORD=§", "export DB_PASS='§' && run", "PGPASSWORD=§ psql -h db", "A=1\r\nMYSQL_PWD=§\r\nB=2",
		"db:\n  password: §\n  port: 5432", `{"password":"§","user":"jo"}`, `{\"password\": \"§\"}`,
		`password := "§"`, `'password' => '§',`, `password: str = "§"`, `cfg["password"] = "§"`, `connect(user="jo", password="§")`,
		`var password string = "§"`, "spring.datasource.password=§", "<password>§</password>", "**Password:** §",
		"postgres://jo:§@db.internal:5432/app", "redis://:§@localhost", "https://jo@mail.test:§@host/a@b",
		"Server=db;User Id=sa;Password=§;Encrypt=true", "https://x.test/login?user=jo&password=§&next=1",
		"curl -u jo:§ https://x.test", "curl -s \\\n  --user 'jo:§' https://x.test",
		"- name: DB_PASSWORD\n  value: §\n", `{"name": "DB_PASSWORD", "value": "§"}`, "ENV DB_PASSWORD §",
		"login --password § --verbose", "login --password=§", `login --db-password "§"`, "mysql -u root -p§ app", "sshpass -p § ssh host",
		"the password is §.", "The password for staging is `§`, thanks", "machine x.test login jo password §",
	}},
	{password, []string{
		"db:\n  password:\n    §\n  port: 5432", "password: >-\r\n  §\r\nport: 1", "password: |\n  §\n", "     1\tpassword:\n     2\t  §\n",
		"\"password\":\n  \"§\",", "const password =\n  '§';",
	}},
	{password, []string{
		`define( 'DB_PASSWORD', '§' );`, `os.getenv("DB_PASSWORD", "§")`, `process.env.JWT_SECRET || '§'`, `env["DB_PASS"] ?? "§";`,
		`os.environ.get("DB_PASSWORD") or "§"`, `config("DB_PASSWORD", default="§")`, "- ${DB_PASSWORD:-§}\n",
		"CREATE USER jo IDENTIFIED BY '§';", "alter user jo identified with a_plugin by '§'", "CREATE ROLE jo WITH LOGIN PASSWORD '§';", `"app:§@tcp(db)/shop"`,
		"gh secret set NAME --body §", `gh secret set DB_PASSWORD -b "§"`, "echo § | docker login --password-stdin", `printf '%s' "§" | sudo -S true`,
		"redis-cli -h db -a § ping", "sqlcmd -U sa -P '§'", "podman login -u jo -p § x.test", "set -gx API_KEY §", `setx DB_PASSWORD "§"`, "npm config set _password §",
		"| DB_PASSWORD | § |", "| **Password** | `§` | rotated |", "│ password │ § │", "| user | password |\n|---|---|\n| jo | none |\n| al | § |\n",
		" id | password\n----+------\n  1 | §\n", "User name,Password,Console link\r\njo,§,https://x.test\r\n", "user\tpassword\njo\t§",
		"password:\u00a0§", "password\u00a0= §", "password：§", "password = “§” é", "é ‘password’: ‘§’", "pass\u200bword=§",
	}},
	{"apple river stone cloud " + "maple tiger ocean piano lemon eagle candle frost", []string{`MNEMONIC="§"`, "seed_phrase: §\n", "Mnemonic: §"}},
	{"/Jalr7UtnF" + "EMI/K7MDEN+" + "bPxRf1CYz9Qm2Lk4Vd8", []string{"\ufeffAccess key ID,Secret access key\nan-id,§\n"}},
	{keyBody(3, "\n    "), []string{"tls:\n  secret: |\n    §\n  port: 1"}},
	{"Tr4in-" + "St0p!x", []string{
		`new NetworkCredential("jo", "§")`, `r.SetBasicAuth("jo", "§")`, `connect("db", "jo", "§");`, `get(url, auth=("jo", "§"))`, `fill('#password', '§')`,
		"requirepass §", "db_password      §", "a password was made for jo: §", `<p name="password">§</p>`, `psk="§"`, "DB_PW=§", "密码：§", "пароль: §",
	}},
	{"Tr4in_" + "St0p", []string{"ALTER USER jo IDENTIFIED BY §;"}},
	{"k2V8" + "Q~" + sampleMixed[:34], []string{"use § there"}},
	{"p@ss/w0" + "rd#1", []string{"DB_PASSWORD=§\n", `password = "§"`}},
	{"Summer.Ra" + "in(9", []string{"DB_PASSWORD=§\n"}},
	{"hunt" + "er2", []string{"the password is §", "password: §", "my password is \"§\"", "export PGPASSWORD=§; psql"}},
	{"p@ss" + "w0rd", []string{"amqp://jo:§@queue/vhost", "password: §"}},
	{"correct" + "horse", []string{"password: §\n", "    7\t  password: §\n", "POSTGRES_PASSWORD: §", "JWT_SECRET=§", `password="§"`, "mysql://root:§@db"}},
	{"correct horse " + "battery staple", []string{`passphrase = "§"`}},
	{"пароль" + "123", []string{`"password": "§"`, "PASSWORD=§ run"}},
	{sampleMixed, []string{
		"Authorization: Bearer §", `-H "authorization: token §"`, `{"Authorization": "§"}`, "use Bearer §.", "X-Api-Key: §\r\n",
		"Cookie: sid=§\n", "Set-Cookie: sid=§; Path=/", "PRIVATE-TOKEN: §", "//registry.test/:_authToken=§",
		"api_key = §", `apiKey: '§',`, "client_secret: §", "SECRET_KEY_BASE=§", "STRIPE_KEY=§", "TOKEN_PROD=§", `os.Setenv("API_KEY", "§")`,
		"deploy --token §", "my api key is §", "https://§@git.test/repo", "https://x.test/f?sv=1&sig=§&se=2", `A=1\nTOKEN=§\nB=2`,
	}},
	{"/Jalr7UtnF" + "EMI/K7MDEN+" + "bPxRf1CYz9Qm2Lk4Vd8", []string{"aws_secret_access_key = §", "AWS_SECRET_ACCESS_KEY=§", `"SecretAccessKey": "§"`}},
	{sampleMixed + "==", []string{"AccountName=a;AccountKey=§;EndpointSuffix=x.test", "Endpoint=sb://x/;SharedAccessKey=§"}},
	{sampleHex, []string{"TWILIO_AUTH_TOKEN=§", "token: §", "APP_SALT_KEY=§"}},
	{"SK" + sampleHex, []string{"sid § here"}},
	{uuid, []string{"HEROKU_API_KEY=§"}},
	{"am86aHVu" + "dGVyMg==", []string{"Authorization: Basic §", "send Basic § along"}},
	{jwt, []string{"got § back.", "it is §."}},
	{"gh" + "p_" + sampleMixed, []string{`line\n§`, "t%3D§", "密钥是§。", "GITHUB_TOKEN=§", "https://x:§@git.test"}},
	{beginKey + "\n" + keyBody(25, "\n") + "\nAb3=\n" + endKey, []string{"before\n§\nafter", `PRIVATE_KEY="§"`}},
	{beginKey + `\n` + keyBody(25, `\n`) + `\n` + endKey, []string{`{"private_key": "§\n", "id": 1}`}},
	{beginKey + "\n" + keyBody(5, "\r\n"), []string{"§\n\nwhy does this key fail?", "§"}},
	{beginKey + "\n     2\t" + keyBody(5, "\n     3\t") + "\n     7\t" + endKey, []string{"     1\t§\n"}},
	{beginKey + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC," + strings.ToUpper(sampleHex) + "\n\n" + keyBody(9, "\n") + "\n" + endKey, []string{"a § b"}},
	{beginKey + "\nMIIEow" + "IBAAKC\n" + endKey, []string{"a § b"}},
	{keyBody(3, "\n") + "\nAb3=\n" + endKey, []string{"$ tail id_rsa\n§\n"}},
}

var untouched = []string{
	"commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "id " + uuid, `{"key": "` + uuid + `"}`, "cache_key = " + sampleHex,
	"/home/jo/secrets/token.txt", "PWD=/home/jo", "TOKEN_FILE=/run/secrets/token", "private_key: ~/.ssh/id_ed25519", "secret: /run/secrets/db2",
	"token := next()", "password: string", "password: string;", "max_tokens = 4096", "MAX_TOKENS=100000", `api_key = os.environ["API_KEY"]`,
	"apiKey: process.env.OPENAI_API_KEY,", "password = getpass()", "self.password = password", "connect(password=db_password)", "password: hashedPassword,",
	"password = request.form.password2", `if password == "":`, "token: Optional[str] = None", `token = "identifier"`, "Token::Ident(name)",
	"secret: Uint8Array", "key = sha256Sum", `const PASSWORD_LABEL = "Password"`, `"password": "Enter your password"`, `input("Password: ") + "x"`,
	"API_KEY=your-api-key-here", "API_KEY=<key>", "API_KEY=${API_KEY}", "PASSWORD=$DB_PASSWORD", "PASSWORD=\nUSER=jo", "token: ${{ secrets.GITHUB_TOKEN }}",
	"password: ********", "OPENAI_API_KEY=sk-...", "ghp_" + strings.Repeat("x", 36), `api_key: "OPENAI_API_KEY"`,
	"Authorization: Bearer $TOKEN", "Authorization: Bearer <token>", "Authorization: Bearer YOUR_API_KEY", "a Bearer authentication scheme", "basic configuration",
	"postgres://jo:${PASSWORD}@db", "http://localhost:8080/@scope/pkg", "ssh://git@host:22/repo", "https://x.test/a:b@c",
	"mongodb://<user>:<password>@db.test/<name>", `API_KEY=os.getenv("API_KEY")`, "PASSWORD=settings.password", "DB_PASSWORD=get_password()",
	"docker run -u 1000:1000 image", "mkdir -p build", "mysql -p app", "pass --password to the server", "login --password-stdin",
	"the password is incorrect", "the password is stored in the vault", "the password is base64-encoded", "the token is expired", "the key is " + uuid,
	"--- PASS: TestLogin2 (0.00s)", "task-force-2024-planning-document-final", "sk-learn-is-a-library-for-learning", "npm_config_registry", "hf_hub_download",
	`if strings.HasPrefix(s, "` + beginKey + `") { return parse(s) } // up to ` + endKey,
	dashes + "BEGIN CERTIFICATE" + dashes + "\n" + keyBody(3, "\n") + "\n" + dashes + "END CERTIFICATE" + dashes,
	"password:\n  type: string\n", "secret:\n  secretName: tls-2024\n", "token:\n  oauth2Config9:\n    a: b", "if not password:\n    continue\n",
	"\"password\":\n  \"minLength8\": 1", "password:\nhostname1\n", "secrets:\n  - db_password2\n", "password: |\n  The password of the user.\n",
	"sha256:" + sampleHex + sampleHex, "git checkout 9fceb02", `C:\Users\jo\keys\token.json`, "/tmp/" + uuid + "/key.pem",
	`for name in ("API_KEY", "API_SECRET"):`, `has("password", "username")`, "| password | string | required |", "| `API_KEY` | The key of the API |",
	"| token | count |\n|---|---|\n| identifier | 12 |", "a row identified by 'name'", "set API_KEY before running", "you must set DB_PASSWORD first.", `token || "unknown"`,
	`echo "$TOKEN" | docker login --password-stdin`, "echo hello | wc", "ls -a build", "git checkout -b feature", "gh pr create --body text", `"%s:%s@tcp(%s)/db"`,
	"the mnemonic is short", "mnemonic: add", "${DB_PASSWORD:-}", "${TOKEN:-$OTHER}", "say “hello”：world\u00a0!",
	`login("jo", "oauth2Client")`, "the password check is in TestLogin2", `connect("db-2024-replica1")`, `Pwd: "C:/Users/jo"`, "пароль не нужен",
	"修复了连接池的retryLimit问题 🎉", "password: 必须至少八个字符",
}

func expect(t *testing.T, text, want string) {
	t.Helper()
	var redactor Redactor
	if got := redactor.Text(text).String(); got != want {
		t.Errorf("Text(%q)\n got %q\nwant %q", text, got, want)
	} else if again := redactor.Text(got).String(); again != got {
		t.Errorf("redacting %q again gives %q", got, again)
	}
}

func TestOnlyTheSecretIsReplaced(t *testing.T) {
	for _, c := range caught {
		for _, text := range c.texts {
			expect(t, strings.Replace(text, "§", c.secret, 1), strings.Replace(text, "§", redacted, 1))
		}
	}
}

func TestEveryPrefixCatchesItsSample(t *testing.T) {
	for _, shape := range tokenShapes {
		t.Run(shape.name, func(t *testing.T) {
			for prefix := range strings.FieldsSeq(shape.prefixes) {
				kept := ""
				if shape.traits&public != 0 {
					kept = prefix
				}
				expect(t, "try "+prefix+shape.sample+".", "try "+kept+redacted+".")
				expect(t, "it starts with "+prefix+" always", "it starts with "+prefix+" always")
			}
		})
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	for _, text := range untouched {
		expect(t, text, text)
	}
}

// repetitive are fragments that keep rules busy when repeated.
var repetitive = []string{
	"token=", "key", `password="`, "password ", "sk-", "eyJ-", "eyJa.", "://a:", " -u a:", " -p", "cookie:a=", "Bearer ", "basic A", "SK1",
	beginKey, endKey, "A" + endKey, "AKIA", "?sig=", "TOKEN=a1b2c3d4;a=", "authorization:",
	"key,token\n", "|token", "echo ", " -a", "password ", "@tcp(", "login(", "8Q~", "“", `\e[`,
}

func BenchmarkRepetitive(b *testing.B) {
	for _, fragment := range repetitive {
		text := strings.Repeat(fragment, 1<<20/len(fragment))
		b.Run(fragment, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				redact(text)
			}
		})
	}
}
