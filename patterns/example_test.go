package patterns_test

import (
	"fmt"
	"log"

	"sidenote/patterns"
)

func Example() {
	catalog, problems := patterns.NewCatalog([]patterns.Record{
		{Slug: "purchase-failed", MessagePattern: "could not finish the purchase: (.+?)", Role: patterns.Wrapper},
		{Slug: "not-enough-gold", MessagePattern: `(?P<player>\w+) does not have enough gold`},
	})
	index, err := catalog.Compile(patterns.DefaultEngine())
	if err != nil || problems != nil {
		log.Fatal(err, problems)
	}
	const text = "could not finish the purchase: ash does not have enough gold"
	cause := index.NewMatcher().MatchText(text, patterns.Context{})[0]
	value := cause.Captures[0]
	fmt.Println(cause.Record.Slug, cause.Names[0], text[value.Start:value.End])
	// Output: not-enough-gold player ash
}
