package redact

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"sidenote/patterns/builtin"
)

// All secrets here are made up. In a shape, § stands for each of them in turn.
var (
	madeUpTokens = []string{
		"MADEup0a1B2c3D4e5F6g7H8i", "00c0ffee00c0ffee00c0ffee00c0ffee", "MADE-up_0a1B2c3D4e5F6g7H8iJ9k0L1m2",
		"mAdEuPmAdEuPmAdEuPmAdEuP",
	}
	madeUpPasswords = append([]string{"madeup", "MadeUp", "madeup1", "m@de&up!", "12345678", "mädeüp"},
		madeUpTokens...)
)

func expectRedacted(t *testing.T, secrets []string, shapes string) {
	t.Helper()
	for shape := range strings.Lines(strings.TrimSpace(shapes)) {
		shape = strings.NewReplacer("¶", "\n", "´", "`").Replace(strings.TrimSpace(shape))
		// «» mark what goes with the secret.
		want := regexp.MustCompile(`«[^»]*»|§`).ReplaceAllLiteralString(shape, Mark)
		for _, secret := range secrets {
			text := strings.NewReplacer("§", secret, "«", "", "»", "").Replace(shape)
			checkCues(t, text)
			if got := Text(text, nil); got != want {
				t.Errorf("%q gave\n%q, want\n%q", text, got, want)
				break
			}
		}
		if again := Text(want, nil); again != want {
			t.Errorf("%q changed again, to %q", want, again)
		}
	}
}

func TestTheValueOfASecretKeyGoesWhateverItLooksLike(t *testing.T) {
	expectRedacted(t, madeUpPasswords, `
		password=§
		password=§ user=ash
		login with password=§ failed, so retry
		PGPASSWORD=§ psql
		export STRIPE_SECRET_KEY=§
		DB_PASS=§
		user=ash pass=§
		db.password = §
		password := §
		password: §
		password:§
		user: ash password: § host: db
		login failed for ash, password: §
		wrong password: §.
		X-Auth-Token: §¶Accept: */*
		Ocp-Apim-Subscription-Key: §
		API key: §
		the passphrase is: §
		Host=db;Username=ash;Password=«§ and more»;Pooling=true
		Driver=x;UID=ash;PWD=§
		AccountName=shop;AccountKey=«§==»;EndpointSuffix=example.invalid
		Login { Name = ash, Password = «§ and more» }
		Login { Secret = §, Name = ash }
		Login { password: §, name: ash }
		Login { api_key: «Some("§")», name: "ash" }
		Object {"refresh_token": «String("§")»}
		Login { secret: «b"§"» }
		{"accessToken" : "«§ \" more»", "ttl": 5}
		{"password": §}
		{'passwd': '§'}
		{ apiKey: '«it's §»' }
		{"x-api-key":«["§"]»}
		body="{\"private_key\":\"«§\\\"x»\",\"a\":1}"
		"{\"body\":\"{\\\"token\\\":\\\"§\\\"}\"}"
		{&quot;password&quot;:&quot;§&quot;}
		%7B%22password%22%3A%22§%22%7D
		:password => "§"
		headers["x-api-key"] = "§"
		user%5Bpassword%5D=§
		{\u0022password\u0022:\u0022§\u0022}
		postgres:\/\/ash:«a§»@db\/shop
		Password«("§")»
		Login { pass: "§" }
		[("client_secret", "§"), ("scope", "all")]
		<user>ash</user><password>§</password>
		grant_type=password&client_secret=§&scope=all
		next=%2Fa%3Ftoken%3D§%26b%3D1
		token=´§´
		ran tool --password § --verbose
		ran tool --api-key=§
		ALTER USER ash WITH PASSWORD '«§''s»' VALID
		{"password":"§
		curl -u ash:§ https://example.invalid
		redis://:§@cache:6379/0
		amqps://ash:§@queue.invalid/
		jdbc:postgresql://ash:«a/§»@db:5432/shop
		smtp://ash@example.invalid:§@mail.invalid
		PG: Authentication failed for identity ´«§´ x»´ on database a: Invalid token: InvalidToken`)
}

func TestTokensGoInEveryPlaceThatServicesPutThem(t *testing.T) {
	expectRedacted(t, madeUpTokens, `
		Authorization: Bearer §
		authorization: §
		Proxy-Authorization: Negotiate «§==»
		Authorization: Client-ID §
		Authorization=Splunk §, Accept=json
		Authorization: «key=§»
		{"authorization": "«Basic §=»", "accept": "*/*"}
		{"Authorization":«["Bot §"]»}
		Authorization: Digest «username="ash", response="§"»¶Host: h
		Authorization: «AWS4-HMAC-SHA256» «Credential=x/y, Signature=§»
		sent Bearer § and was refused.
		header=Bearer%20§
		sent Basic «bWFkZTp1cA==» twice
		Cookie: «theme=dark; sid=§; lang=en»¶Host: h
		set-cookie: «id="§"; Path=/; HttpOnly» was ignored
		{"cookie": "«a=§; b=c»", "host": "h"}
		bad token: §
		the token § has expired
		token '§' is unknown
		your api key is §.
		Wrong API key provided: §. Find yours in the settings
		key=§
		Steam { ticket: "§" }
		TOKEN_PROD=§
		session: §
		X-Hub-Signature-256: «sha256=§»
		["token", "§"]
		the password for ash is §
		private_key: |¶  §
		Secret «{ inner: "§" }»
		<a:Password Type="text">§</a:Password>
		Url { path: "/api/webhooks/1/§" }
		back=https%3A%2F%2Fchat.invalid%2Fwebhooks%2F1%2F§
		-----BEGIN MADE UP KEY----- «bWFkZSB1cCBtYWRlIHVw bWFkZSB1cCBtYWRlIHVw» is cut off
		{"name":"api_key","value":"§"}
		secret: «[1, 22, 133]», user: ash
		(https://maps.invalid/a?q=1&key=§)
		https://files.invalid/a?X-Goog-Credential=§&X-Goog-Signature=§&x=1
		https://files.invalid/a?se=2026&amp;sig=«§%3D»
		https://app.invalid/back?code=§&state=1
		https://app.invalid/back#id_token=§
		https://«§:x-oauth-basic»@git.invalid/a
		https://§@errors.invalid/42
		https://chat.invalid/api/v10/webhooks/1234567890/§?wait=true
		https://hooks.chat.invalid/services/«T0000/B0000/§»
		https://maker.invalid/trigger/a/with/key/§
		https://chat.invalid/api/interactions/1234/§/callback
		https://chain.invalid/v2/§: timed out
		https://bots.invalid/bot1234567:§/getMe
		bot 1234567890:§ is blocked
		ash:§@tcp(db:3306)/shop
		«sk_live_§», «ghp_§» and «xoxb-1-2-§».
		'«sk-ant-api03-§»' or «AIza§» or «SG.§.§»
		a%20«glpat-§» b\n«github_pat_§»
		«AKIAMADEUPMADEUP0000»
		«MADEUPmadeup0000MADEUP00.MadeUp.§»
		jwt «eyJtYWRlIjoidXAifQ.eyJtYWRlIjoidXAifQ.§» and x«eyJtYWRl.eyJ1cCI» here
		-----BEGIN MADE UP KEY-----¶«Proc-Type: 4¶¶§¶§»¶-----END MADE UP KEY-----¶was refused
		{"private_key": "-----BEGIN MADE UP KEY-----«\n§\n»-----END MADE UP KEY-----"}
		secret=-----BEGIN MADE UP KEY-----¶«bWFkZSB1cCBtYWRlIHVw¶bWFkZSB1cA»`)
}

func TestRandomTokensLookRandomAndNamesDoNot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{
		allDigits + "abcdef", allDigits + lowerLetters, allDigits + allLetters, allDigits + allLetters + "-_",
		allLetters,
		lowerLetters, strings.ToUpper(lowerLetters) + "234567",
	} {
		missed := 0
		for range 1000 {
			value := make([]byte, 32)
			for i := range value {
				value[i] = alphabet[random.IntN(len(alphabet))]
			}
			if !looksRandom(string(value)) {
				missed++
			}
		}
		if missed > 40 {
			t.Errorf("%d of 1000 tokens of %s look like names", missed, alphabet)
		}
	}
	for _, name := range strings.Fields(`
		InvalidJWTSignature ERR_CONNECTION_REFUSED MissingRequiredClaim player_position_v2_index 12345678901234567890
		spacetimedb-standalone Base64DecodeError st_column_table_id_idx_btree 2026-03-01T10`) {
		if looksRandom(name) {
			t.Errorf("%s looks random", name)
		}
	}
}

func TestEveryKeyPassesTheQuickTest(t *testing.T) {
	names := slices.Concat(vagueParts, certainEndings, []string{"authorization", "cookie", "cookies"})
	for _, name := range names {
		expectRedacted(t, madeUpTokens, name+"=§\nMY_"+strings.ToUpper(name)+": §")
	}
}

func TestWhatIsNoSecretStays(t *testing.T) {
	identity := strings.Repeat("c200a1b2", 8)
	for text := range strings.Lines(strings.ReplaceAll(`
		could not load the secret: Permission denied
		could not load the secret: "No such file or directory"
		could not load the secret: Os { code: 13, kind: PermissionDenied }
		could not load the secret: /etc/shop/key.pem: Is a directory
		could not load the secret: C:\shop\key.pem
		could not load the secret: ENOENT: no such file
		could not load the secret: I/O error
		could not load the secret: std::io::Error
		could not load the secret: can't connect
		could not load the secret: base64 decode failed
		could not load the secret: NotFound
		could not load the secret: https://vault.invalid/a is down
		could not load the private key: InvalidEcdsaKey
		could not get access_token: 401 Unauthorized
		could not get access_token: invalid_grant
		could not get access_token: 192.0.2.1:443 refused
		could not get access_token: status=401
		token expired, request_id=0a1B2c3D4e5F6g7H8i
		missing secret: STRIPE_KEY
		duplicate key: 00c0ffee-1111-2222-3333-00c0ffee00c0
		at useCart (https://shop.invalid/hooks/index-a1b2.js:1:2)
		Invalid token: ExpiredSignature at http://h:3000/a@b
		Invalid token: ImmatureSignature
		Invalid token: Base64(InvalidByte(3, 46))
		Invalid token: Error("expected value")
		Unexpected token '<' in JSON
		parse error: unexpected token: "select"
		password: too short
		password: required
		the password is incorrect, and the token was revoked
		--token is required
		missing field ´password´ at line 1
		unknown field ´x´, expected ´token´, ´password´ or ´name´
		columns ["password", "email"]
		Login { password: None, token: "", secret: null }
		password= user=ash
		max_tokens=100 token_type=Bearer expires_in=3600 token_count: 5 password_length=12
		secret_name="shop-database" was not found
		Authorization: missing header
		failed authorization: Bearer token required
		Bearer authentication is required, not Basic authentication
		cookie: not found
		duplicate key: player_12345678901 in table_with_a_long_name_v2
		primary key = 42, status code: 500, signature: fn(u32) -> u32
		key=IDENTITY, and a token for IDENTITY
		GET http://[::1]:3000/v1/database/IDENTITY/call/set_password?key=1
		ssh://git@git.invalid/shop.git and ash@example.invalid
		shop::auth::token::verify at src/token.rs:12:5
		PWD=/home/ash sk-learn task_scheduler_sk_something
		expected -----BEGIN MADE UP KEY----- but found nothing
		-----BEGIN CERTIFICATE----- bWFkZSB1cA -----END CERTIFICATE-----`, "IDENTITY", identity)) {
		text = strings.ReplaceAll(strings.TrimSpace(text), "´", "`")
		if got := Text(text, nil); got != text {
			t.Errorf("%q became\n%q", text, got)
		}
	}
}

func TestNoMessageOfTheCatalogLosesItsOwnWords(t *testing.T) {
	records := builtin.Records()
	if len(records) < 3000 {
		t.Fatalf("%d records", len(records))
	}
	placeholder := regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}`)
	for _, record := range records {
		// Only what fills a placeholder may go, so the rest must be there in order.
		own := placeholder.Split(record.ErrorMessage, -1)
		for i := range own {
			own[i] = regexp.QuoteMeta(own[i])
		}
		for _, value := range []string{"7", "players", "Connection reset by peer (os error 104)", madeUpTokens[0]} {
			message := placeholder.ReplaceAllStringFunc(record.ErrorMessage, func(found string) string {
				if found == "{{" || found == "}}" {
					return found[:1]
				}
				return value
			})
			got := Text(message, nil)
			if got != message && !regexp.MustCompile(`(?s)^`+strings.Join(own, ".+")+`$`).MatchString(got) {
				t.Errorf("%s: %q became %q", record.Slug, message, got)
			}
		}
	}
}

func TestOwnPatterns(t *testing.T) {
	own := []*regexp.Regexp{regexp.MustCompile(`SHOP-\d+`), regexp.MustCompile(`pin (\d+)|(never)`),
		regexp.MustCompile(`z*`)}
	const want = "[redacted] with pin [redacted], token=[redacted] ok"
	if got := Text("SHOP-1 with pin 0000, token=SHOP-2x ok", own); got != want {
		t.Errorf("got %q", got)
	}
}

func TestATextWithoutASecretAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { Text(usual, nil) }); n > 0 {
		t.Errorf("%.0f allocations", n)
	}
}

// everyCue leads to every word and every form. Which words may be keys stays as it is.
var everyCue = func() *[trigrams]cue {
	table := *cues
	for i := range table {
		table[i] |= (formCue<<len(forms) - 1) &^ keyCue
	}
	return &table
}()

// checkCues fails if going from cue to cue finds other secrets than trying every word and every form does.
func checkCues(t *testing.T, text string) {
	got, usual := find(text), cues
	cues = everyCue
	defer func() { cues = usual }()
	if want := find(text); !slices.Equal(got, want) {
		t.Fatalf("%q has secrets at %v, of which the cues lead to %v", text, want, got)
	}
}

func TestALoginsPasswordGoesAfterAnotherSecretToo(t *testing.T) {
	expectRedacted(t, madeUpPasswords, "pw=«Authentication» failed for identity ´§´ on database x")
}

func TestEveryKnownPrefixHasACue(t *testing.T) {
	for _, prefix := range tokenPrefixes {
		expectRedacted(t, madeUpTokens, "«"+prefix+"§»\nit was «"+prefix+"§», once")
	}
}

// checkOnlyRemoves fails unless the result is valid text that was in the input, with marks between.
func checkOnlyRemoves(t *testing.T, text string) {
	got := Text(text, nil)
	if utf8.ValidString(text) && !utf8.ValidString(got) {
		t.Fatalf("%q became %q, which is not UTF-8", text, got)
	}
	checkCues(t, text)
	rest := text
	for kept := range strings.SplitSeq(got, Mark) {
		var found bool
		_, rest, found = strings.Cut(rest, kept)
		if !found {
			t.Fatalf("%q became %q, which has text of its own", text, got)
		}
	}
}

// pieces are what the shapes look for. Bytes choose among them, so that a random input is full of near misses.
var pieces = append(strings.Fields(`
	password token key PWD --pass Cookie Authorization Bearer Basic Digest value is Some b bot12345 -u hook v2 tcp(
	= : :: := => , ; & ? / :// @ . " ' \" \ %22 %3D %20 ( ) [ ] { } < > </ 7 é no x MADEup0a1B2c3D4e5F6g7H8i sk- eyJ
	.eyJ -----BEGIN ----- END`), " ", " ", " ", "\n", "`", "{ secret = ", " +\n", "value",
	"Authentication failed for identity `", strings.Repeat("é", maxLook/2-1))

func textOf(choices []byte) string {
	var text strings.Builder
	for _, choice := range choices {
		text.WriteString(pieces[int(choice)%len(pieces)])
	}
	return text.String()
}

func TestRedactionOnlyRemoves(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for i := range 30_000 {
		choices := make([]byte, 1+i%12)
		_, _ = random.Read(choices) // it never fails
		checkOnlyRemoves(t, textOf(choices))
	}
}

func FuzzText(f *testing.F) {
	f.Add(usual)
	f.Add(`a://b:c@d token="x\"" Cookie: a="b"; c <pwd>x</pwd> --pass x`)
	f.Fuzz(func(t *testing.T, text string) {
		checkOnlyRemoves(t, text)
		checkOnlyRemoves(t, textOf([]byte(text)))
	})
}

const usual = "reducer `move_player` failed: duplicate key 42 in table `position`: Invalid token: InvalidToken, " +
	"while reading /stdb/data/replicas/1/clog/00000000000000000000.stdb.log offset=1234 (os error 13)"

func BenchmarkTextWithoutASecret(b *testing.B) {
	b.SetBytes(int64(len(usual)))
	for b.Loop() {
		Text(usual, nil)
	}
}
