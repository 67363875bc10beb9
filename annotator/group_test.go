package annotator

import "testing"

func TestNamesDoNotSplitAndMeaningsDo(t *testing.T) {
	groups := [][]string{
		{"ash cannot afford sword", "Sir Will the Bold cannot afford empty bottle", "No1 cannot afford 3 potions."},
		{"ash cannot equip sword", "misty cannot equip iron shield"},
		{"it is not ash's turn", "it is not misty's turn"},
		{"player ash not found", "player Max Power not found"},
		{"ash is stunned", "fred is stunned"},
		{"ash is banned", "misty is banned until 10:00"},
		{"the inventory of ash is full", "the inventory of Big Al is full"},
		{"Failed to trade with ash", "failed to trade with misty\nsecond line"},
		{"no such item: sword", "no such item: staff of doom"},
		{"ash tripped over sword", "Old Tom tripped over staff of doom"},
		{"ash fell into lava", "misty fell into water"},
		{"oops"}, {"boom"},
		{"ash kann sich sword nicht leisten", "misty kann sich shield nicht leisten"},
		{"ash ist gesperrt", "misty ist gesperrt"},
	}
	owners := map[string]int{}
	for i, messages := range groups {
		for _, message := range messages {
			key := wordingOf(message)
			if owner, taken := owners[key]; taken && owner != i || key != wordingOf(messages[0]) {
				t.Errorf("%q has the key %q, and %q has %q", message, key, messages[0], wordingOf(messages[0]))
			}
			owners[key] = i
		}
	}
}
