package journal

import (
	"strings"
	"testing"
)

// What parses goes to libsystemd, so it must name a whole record.
func FuzzParseCursor(f *testing.F) {
	id := strings.Repeat("0f", 16)
	whole := "s=" + id + ";i=1a;b=" + id + ";m=5;t=f4240;x=9"
	if c, err := ParseCursor(whole); err != nil || c.number != 26 || c.Time().Unix() != 1 {
		f.Fatalf("got %+v, %v", c, err)
	}
	for _, seed := range []string{"", whole, whole[:50], "s=;i=;b=", strings.Replace(whole, "m=5", "m=\x00", 1)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := ParseCursor(text)
		switch {
		case err != nil && c != Cursor{}:
			t.Errorf("an error came with %+v", c)
		case err == nil && c.String() != text:
			t.Errorf("%q became %q", text, c)
		case err == nil && text != "" && (len(c.boot) != 32 || len(c.series) != 32 || c.uptime == "" || c.hash == "" || c.Time().Unix() < 0):
			t.Errorf("%q gave %+v", text, c)
		}
	})
}
