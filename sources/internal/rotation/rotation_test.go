package rotation

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCurrent(t *testing.T) {
	logs := []string{"a.log", "2026-03-01.log", "2026-03.log", "2026.log"}
	isLog := func(path string) bool { return slices.Contains(logs, path) }
	for want, names := range map[string]string{
		"a.log": "a.log a.log.1 a.log.12.gz a.log.zst a.log.old a.log.2.GZ a.log-20260301 a.log.20260301 " +
			"a.log-2026-03-01T10:00:00.gz a.log.2026-03-01 a.1.log a.12.log.gz a-20260301.log a-2026030110.log.zst " +
			"a_2026-03.log a-1772359200.log",
		"a-json.log":     "a-json.log.3",
		"b.1.log":        "b.1.log.gz b.1.log.2",
		"2026-03-01.log": "2026-03-01.log.1 2026-03-01.1.log",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := Current(name, isLog); got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
	const unrelated = "b.1.log b-20260301.log a-2.log a2.log a.3000.log a-30001.log a-20269901.log a.1.txt a-2 " +
		"a.log.1.xz 2026-03-01.log 2026-03-02.log .gz"
	for name := range strings.FieldsSeq(unrelated) {
		if got := Current(name, isLog); got != name {
			t.Errorf("%s was taken for a rotation of %s", name, got)
		}
	}
}

func TestOldestFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, order := range []string{
		"x.log.10.gz x.log.2.gz x.log.1 x.log.0",
		"x.log.20260301 x.log.20260302.gz x.log.20260303",
		"x.log.2026-02-28 x.log-20260301 x.log.old x.log.1",
		"x.10.log.gz x.2.log.gz x.1.log",
		"x-20260301.log.gz x-20260302.log x.1.log",
	} {
		want := strings.Fields(order)
		names := slices.Concat(want, []string{"w.log.1", "x-ray.log", "x.log", "x.txt.1", "xx.log.1"})
		slices.Sort(names)
		if got := Of("x.log", names); !slices.Equal(got, want) {
			t.Errorf("Of gives %v, want %v", got, want)
		}
		want = slices.Concat([]string{"w.log.1", "x-ray.log"}, want, []string{"x.log", "x.txt.1", "xx.log.1"})
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		Sort(names, func(path string) bool { return path == "x.log" })
		if !slices.Equal(names, want) {
			t.Errorf("Sort gives %v, want %v", names, want)
		}
	}
}

func TestLogWhoseNameEndsInANumber(t *testing.T) {
	got := Of("out.8080", []string{"out.8080", "out.8080.1", "out.8080.2.gz", "out.8081"})
	if want := []string{"out.8080.2.gz", "out.8080.1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A file that is given to a log must be found by it, or nothing would read it.
func FuzzOfFindsWhatCurrentAssigns(f *testing.F) {
	for _, name := range []string{"x.log.1", "x.1.log.2.gz", "x-20260301.log", "x.1", ".x.1", "x.y_2026-03.log"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		log := Current(name, func(string) bool { return true })
		if log != name && !strings.ContainsAny(name, `/\:`) && !slices.Equal(Of(log, []string{name}), []string{name}) {
			t.Errorf("%q belongs to %q, which does not list it", name, log)
		}
	})
}
