package retyped

import "testing"

func FuzzATemplateThatFitsPassesThePrefilter(f *testing.F) {
	for _, value := range []string{"", "7", "a b", "Größe"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		for pattern, text := range map[string]string{
			`Table (.+?) is \(still\) full\.`: "table " + value + " is still full",
			`replay took (.+?)s`:              "Replay took " + value + "s",
		} {
			for _, isTemplate := range []bool{true, false} {
				if !NewText(text, func(string) bool { return false }).MayHold(WordsOf(pattern, isTemplate)) {
					t.Errorf("%q is ruled out for %q", pattern, text)
				}
			}
		}
	})
}
