package builtin

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sidenote/patterns"
)

func newGuesser(t *testing.T) (*patterns.Guesser, []*patterns.Record) {
	t.Helper()
	catalog, _ := patterns.NewCatalog(load(t))
	return catalog.NewGuesser(), catalog.Records()
}

// retypings are the ways in which people change a message. One that does not apply leaves it as it is.
var retypings = []struct {
	name  string
	apply func(message string, random *rand.Rand) string
}{
	{"lost full stop", func(m string, _ *rand.Rand) string { return strings.TrimRight(m, ".!") }},
	{"letter case", func(m string, r *rand.Rand) string {
		return []string{strings.ToLower(m), strings.ToUpper(m), strings.ToUpper(m[:1]) + m[1:]}[r.IntN(3)]
	}},
	{"other quotes", func(m string, _ *rand.Rand) string { return strings.NewReplacer("`", "'", `"`, "'").Replace(m) }},
	{"wrapped", func(m string, r *rand.Rand) string {
		words := strings.Split(m, " ")
		at := 1 + r.IntN(len(words))
		return strings.TrimSpace(strings.Join(words[:at], " ") + "\n  " + strings.Join(words[at:], " "))
	}},
	{"dots for a value", func(m string, _ *rand.Rand) string { return strings.ReplaceAll(m, value, "...") }},
	{"cut short", func(m string, r *rand.Rand) string {
		words := strings.Split(m, " ")
		if len(words) < 6 {
			return m
		}
		return strings.Join(words[:len(words)-1-r.IntN(len(words)/3)], " ") + []string{"", "..."}[r.IntN(2)]
	}},
}

const value = "\x01"

func TestRetypedMessagesAreFound(t *testing.T) {
	guesser, records := newGuesser(t)
	random := rand.New(rand.NewPCG(15, 1))
	values := []string{"4097", "player", "/stdb/data/replicas/1", "Some(7)", strings.Repeat("c2", 32), "guild.id"}
	unquote := regexp.MustCompile(`\\(.)`)
	const tries = 1000
	found, wrong := 0, 0
	for n := 0; n < tries; {
		record := records[random.IntN(len(records))]
		original := unquote.ReplaceAllString(strings.ReplaceAll(record.MessagePattern, "(.+?)", value), "$1")
		text := original
		for _, way := range random.Perm(len(retypings))[:1+random.IntN(2)] {
			text = retypings[way].apply(text, random)
		}
		if !record.Only.MatchesLogs() || text == original {
			continue
		}
		n++
		for strings.Contains(text, value) {
			text = strings.Replace(text, value, values[random.IntN(len(values))], 1)
		}
		guesses := guesser.Guess(text, patterns.Context{})
		isRight := func(g patterns.Guess) bool { return g.Record.IsSameFault(record) }
		switch {
		case len(guesses) == 0:
			t.Logf("not found: %q", text)
		case isRight(guesses[0]) || slices.ContainsFunc(guesses[0].Rivals, isRight):
			found++
		default:
			wrong++
			t.Logf("%q is %s, but gives %s", text, record.Slug, guesses[0].Record.Slug)
		}
	}
	t.Logf("of %d, %d are found and %d given another fault", tries, found, wrong)
	if found < tries*95/100 || wrong >= tries/100 {
		t.Error("want 95 % found, and under 1 % given another fault")
	}
}

func TestOthersWordsGetNoGuess(t *testing.T) {
	guesser, _ := newGuesser(t)
	for line := range strings.Lines(`asdf qwer zxcv
		the quick brown fox jumps over the lazy dog
		...
		error
		failed to
		not found
		Not enough gold to buy this item
		player not found
		Player 7 does not exist
		inventory is full
		table is full
		the poker table is full of players
		You are not authorized to perform this action
		you are not logged in
		Name must not be empty
		Names must not be empty
		Cannot set name for unknown user
		Failed to find player
		failed to load inventory for player 12
		could not find a match for this lobby
		Invalid move: it is not your turn
		Invalid target
		User already exists
		Guild name is already in use
		permission denied: only the guild leader can kick members
		Cooldown has not expired yet, try again in 5 seconds
		unknown item type: 17
		Message is too long
		Only the owner can delete this room
		Reducer move_player may not be invoked by clients, only via scheduling
		Quantity must be greater than 0
		Entity 44 is out of range
		No such recipe
		Capturing snapshot of database c200 at TX offset 7
		Uploading to http://127.0.0.1:3000/v1/database/shop
		unreadable save at line 3 column 9
		Too many requests, slow down
		Unable to join the game because it has already started
		Character with id 9 was not found in the world`) {
		if guesses := guesser.Guess(strings.TrimSpace(line), patterns.Context{}); len(guesses) > 0 {
			t.Errorf("%q gives %s", strings.TrimSpace(line), guesses[0].Record.Slug)
		}
	}
}
