package redact

import (
	"strings"
	"testing"

	"sidenote/annotator/internal/dialect"
)

func TestTheWholeExpressionAfterASecretKeyGoes(t *testing.T) {
	expectRedacted(t, madeUpPasswords, `
		Login {¶    password: «Some(¶        "§",¶    )»,¶    name: "ash",¶}
		jwt: «Some("§")», recovery_codes: «["§"]», stripe_key="§"
		login failed, password: «Ok("§")», attempt 3
		wrong password: «Some(Secret("§"))» from ash
		bad credentials: «("ash", "§")» from 192.0.2.1
		got token: «Token { value: "§", expired: false }» for ash
		L { secret: «Mutex { data: "§", poisoned: false, .. }», n: 1 }
		L { password: «['\'', '"', ')', '§']», n: 1 }
		L { passwords: «{"ash": "§", "bo": "§)"}», n: 1 }
		L { password: "« §»", n: 1 }
		Password«(¶    "§",¶)»
		Credentials«("ash", "§")» and SecretString«("§")»
		Credentials «{ Item1 = ash, Item2 = § }»
		password:¶§
		sql="UPDATE a SET n = 1, password = §" reason=no such table, id=1
		ApiKey «{ inner: "§" }» is unknown
		[src/lib.rs:5:9] &password = «Some(¶    "§",¶)»
		[¶    (¶        "password",¶        "§",¶    ),¶]
		api_keys: «["§", "§"]», n: 2
		password2="§" password_confirmation="§" hashedPassword="§" pw_hash="§"
		{"password": «{"some": "§"}», "n": 1}
		{"password":«[0,"§"]»,"n":1}
		{"password":¶  "§"}
		{"db":{"password":§},"n":1}
		"L {\n    password: «Some(\n        \"§)\",\n    )»,\n    n: 1,\n}"
		"{\"a\":\"{\\\"secret\\\":«[\\\"]§\\\"]»,\\\"n\\\":1}\"}"
		{"body":"{ password: '«a\\' §»', n: 1 }"}
		{ body: '{"password":"«a\\" §»","n":1}' }
		{ password: «<Buffer 6d 61>», n: 1 }
		{ privateKey: «Uint8Array(2) [ 1, 2 ]», n: 1 }
		{ password: «[String: '§']», n: 1 }
		{ password: «[Object: null prototype] { a: '§' }», n: 1 }
		{ password: «<ref *1> Box { v: '§', a: [Circular *1] }», n: 1 }
		{ password: ´«it's "§"»´, n: 1 }
		{¶  password: '«a\n' +¶    "it's\n" +¶    '§»',¶  n: 1¶}
		{ [Symbol(password)]: '§' }
		Map(2) { 'password' => '§', 'token' => «Set(1) { '§' }», 'n' => 1 }
		[ [ 'password', '§' ], [ 'n', 1 ] ]
		password: «{ a: '§' }» was sent
		Login { Password = «a, b} §», Name = ash }
		Login { Password = «Secret { Value = § it's }», Name = ash }
		{ User = ash, Credentials = «(ash, §)» }
		{ password: «open § now», user: ash }
		[password, «§ too»], [user, ash]
		[user, ash], [api_key, §]
		Setting { key: "admin_password", value: "§" }
		Setting {¶    name: "smtp.password",¶    kind: Text,¶    value: «Some(¶        "§",¶    )»,¶}
		Setting { Key = ApiKey, Value = «§ too» }
		[{"name":"DB_PASSWORD","value":"§"},{"name":"MOTD","value":"hello"}]
		<add key="password" value="§"/>
		<password>«§ too»</password>
		assertion ´left == right´ failed: bad admin token¶  left: "§"¶ right: "§"
		assertion ´left == right´ failed: wrong password¶  left: «Some("§")»¶ right: None
		wrong password: expected "§", got "§"
		password: "«two¶lines §»", n: 1
		password: «Some(["§", ¶and no end»`)
}

func TestWhatLooksLikeAPasswordGoesAfterAnAmbiguousKey(t *testing.T) {
	expectRedacted(t, append([]string{"madeup1", "m@deup!x", "MADEup22"}, madeUpTokens...), `
		STEAM_KEY=§
		steam_token: §
		guild_pass: "§"
		tokens: «["§", "§"]», n: 1
		secrets: «{"stripe": "§"}»
		auth: «("ash", "§")»
		new_password_text: "§"
		[password, §]
		invalid token § from ash
		login as ash with password § failed
		the password for ash is §
		set the password of ash to §
		Authorization: XBL3.0 «x=123;§»
		{"Authorization": "«XBL3.0 x=123;§»"}
		HTTP_COOKIE=«a=b; c=§»
		session_id: "§"
		expected password §, got §
		cookies: «{ sid: '§' }»
		Account { hash: "«$argon2id$v=19$m=19456,t=2,p=1$bWFkZQ$bWFkZSB1cA»", n: 1 }
		stored «$2b$12$madeupmadeup./madeup», once
		Login { pin: «4821», n: 1 } otp=«123456»`)
	expectRedacted(t, madeUpTokens, `
		keys: «["§", "§"]»
		session: «Some(Session { value: "§" })»
		session_id=§
		assertion failed: bad token¶¶+ '§'¶- '§'
		authorization: bearer §
		HTTP_AUTHORIZATION=Bot §
		sent Bearer «madeup12» to the shop
		steam_token refused: §`)
}

func TestAShortPasswordGoesFromSentencesAndLists(t *testing.T) {
	expectRedacted(t, append([]string{"abc123"}, madeUpPasswords...), `
		wrong password ´§´ for ash
		the password is §
		the password for ash is §.
		password was reset to §
		ash logged in with password §
		wrong password for ash: §
		Invalid password for user "ash": "§"
		password mismatch: "§" != "§"
		invalid type: string "§", expected a number for key ´db.password´
		invalid value "§" for field api_key
		[src/lib.rs:5:9] password.trim() = "§"
		form.new_password.as_deref() = Some("§")
		smtp:¶  password: |¶    «§¶    second line»¶  port: 25
		"§" is not a valid password
		'§' is the admin password
		passwords:¶  «- §¶  - §»¶port: 80
		api_keys:¶«- "§"»¶- a note
		Join { password_confirm: "§", bot_token: "§" }
		Err(InvalidToken«("§")»)
		https://db.invalid/a.json?auth=§
		PLAYFAB_KEY=§
		"{"password":§}" is not valid JSON`)
	expectRedacted(t, []string{"m4deup", "m@deup"}, `
		Request { auth: «Some("§")», n: 1 }
		Session { Token = §, User = ash }
		password: § is wrong`)
	expectRedacted(t, []string{"madeup"}, `
		SHOP_KEY=§ SHOP_TOKEN=§
		Login { Token = §, User = ash }
		Token = §
		token=§ user=ash
		token: §
		tokens: «["§", "§"]», n: 2
		invalid token '§'
		Bad token: "§" from ash
		password: § is wrong
		login with password § and name ash
		joined with password § from 192.0.2.1
		password: «open §»
		logging in with password: «open §»
		login refused, password: «my § horse», user: ash
		wrong password: «open §» user=ash
		passphrase: «§ horse battery staple»¶next line`)
	expectRedacted(t, []string{"abc123"}, `
		password: § is wrong
		auth: "§"`)
	expectRedacted(t, []string{"Madeup2!"}, `key: "§"`)
}

func TestAGamesOwnWordsStay(t *testing.T) {
	for text := range strings.Lines(strings.ReplaceAll(`
		season_pass: premium
		battle_pass=gold tier=3
		Player { Name = ash, BattlePass = Premium, HasPass = True }
		Player { season_pass: Some("winter_2026"), tokens: 1500, keys: ["red", "boss_3"] }
		{"day_pass":"expired","arcade_tokens":[1,2,3],"secrets":["cave","waterfall"]}
		render pass: shadows
		pass: 2 of 3
		pass=3 took 12ms
		long pass Player123 intercepted
		pass from ash to bo failed
		Flag bearer ash_2000 left the match
		the ring bearer Player123 fell
		Standard Bearer promoted
		Basic training complete
		PRIMARY_KEY=id violated
		FOREIGN_KEY=player_id SORT_KEY=score JUMP_KEY=Space
		key: "gold_key" does not fit door_12
		key=dungeon_3 hotkey=F5 keys: 3/5
		Binding { key: KeyW, value: "forward" }
		Setting { key: "max_players", value: "16" }
		Item { name: "Arcade Token", value: "rare" }
		Item { name: "Secret Key", value: 100 }
		Piece { token: Red, square: 12 }
		Move { Token = Red, To = 12 }
		token: 3
		token=5 spent
		token: Some(3)
		Token(Red) and Secret(3) for 2 password(s)
		Invalid credentials for ash
		reward_token: "gold" quest_token=dragon_scale
		tokens: [Token { kind: Gold, amount: 5 }]
		not enough tokens: need 50, have 20
		not enough tokens: expected 5000, got 20
		gave a token to Player123
		Token holder is Player123
		refresh_token: None, access_token: ""
		CancellationToken: cancelled
		secret: true
		is_secret=false secret_room=3 secrets_found: 4
		Room { secret: false, value: "chest" }
		secrets: 3/5
		found a secret: waterfall
		found the secret passage in level_12
		Secret door opened by Player123
		secret=2 unlocked
		session: 42 ended
		session_id=1234567 sessionId: "lobby-7"
		Session { id: 7, map: "de_dust2", host: "Player123" }
		session: Session { host: IDENTITY, round: 3 }
		auth: ok
		auth: Guest { name: "Player123" }
		tokens: [Token { owner: "Player123" }]
		Session { connection_id: ConnectionId(00c0ffee00c0ffee00c0ffee00c0ffee) } ended
		auth=steam author: ash authority: Server
		auth failed for connection 00c0ffee00c0ffee00c0ffee00c0ffee
		auth: Guest { since: 2026-03-01T10:00:00Z }
		password changed for Player123
		password reset by ash_2000
		password attempts left: 2
		password is required
		api_key: 401 Unauthorized
		password policy set to strict
		Password is optional.
		the password for ash is correct
		password was reset to default
		login with password successful
		wrong password for user id: 12345
		wrong password for player ash: kicked
		wrong password - user "ash" kicked
		password length mismatch: 5 != 8
		"ash" is the password owner
		Password:¶- must have 8 characters
		tokens:¶  - red¶  - blue
		API key ´STEAM_KEY´ is not set
		Err(InvalidToken("signature expired")) Err(NotEnoughTokens("gold"))
		auth: "guest", game_pass: "1v1", season_pass: tier3
		wrong_passwords: 3
		has_password: true, password_policy: strict
		Lobby { password: None, value: "public", .. }
		Lobby { Password = , Name = ash }
		Invalid password for user: ash
		could not hash the password: out of memory
		failed to read password: stream did end
		error reading password: disk is full
		invalid token '<' at line 3, unexpected token 'from'
		token=expired, token: valid
		key: "ash1@example.invalid"
		password: at least 8 characters
		password: needs one digit
		password: field is required
		Changed password: user ash
		room created with password prompt on join
		Password: must have 8 characters
		prompt("Enter your password:", "cancel")
		INSERT INTO account (password, email) failed
		usage: login <name> <password> [server]
		cookie: "chocolate", cookies=12
		pin: "castle" ping=120 pin: 3
		grappling hook/rope broke in src/hooks/useRope2d.ts
		hook/level12b reached by player:ash_the_great_2000@eu
		ticket: 1042, code: "ABCD", signature_move: "uppercut"
		price $2 or $2b, mail ash@example.invalid`, "IDENTITY", strings.Repeat("c200a1b2", 8))) {
		text = strings.NewReplacer("¶", "\n", "´", "`").Replace(strings.TrimSpace(text))
		if got := Text(text, nil); got != text {
			t.Errorf("%q became\n%q", text, got)
		}
	}
}

func TestNoCutOfAClippedEntryLetsASecretOut(t *testing.T) {
	const entry = "Login {\n    password: Some(\n        [(\"MADE)\", 1), (\"MADE\", 2)],\n    ),\n}"
	cause := strings.Repeat("é", 1000) + " the cause"
	for from := range len(entry) {
		for to := from; to < len(entry); to++ {
			got := Text(entry[:from]+dialect.CutMark+entry[to:]+cause, nil)
			if strings.Contains(got, "MADE") || Text(got, nil) != got {
				t.Fatalf("a cut from %d to %d gave %q", from, to, got)
			}
			if from < len("Login {") && !strings.HasSuffix(got, "é the cause") && to > strings.Index(entry, "Some") {
				t.Fatalf("a cut from %d to %d lost the end: %q", from, to, got)
			}
		}
	}
}

func TestAValueBeforeAnOrdinaryNameStays(t *testing.T) {
	for _, text := range []string{
		`invalid type: string "ash", expected a number for key level`, `invalid value "x" for field password_hint`,
		`password.len() = 5`, `name.trim() = "ash"`, "motd: |\n  welcome",
	} {
		if got := Text(text, nil); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
