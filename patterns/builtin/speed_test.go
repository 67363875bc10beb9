package builtin

import (
	"testing"

	"sidenote/patterns"
)

func BenchmarkLoad(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		records, err := tryTable(generated)
		if _, problems := patterns.NewCatalog(records); err != nil || problems != nil {
			b.Fatal(err, problems)
		}
	}
}
