package catalog

import (
	"fmt"
	"slices"

	"sidenote/cmd/sidenote-extract/internal/scan"
	"sidenote/patterns/builtin"
)

// A Catalog is the built-in catalog's folder, in memory.
type Catalog struct {
	dir      string
	releases releaseList
	// facts holds the facts by their pattern.
	facts map[string]*storedFact
	// taken holds the slugs of the facts, and of the records that advice files add.
	taken slugs
	// advised holds the slugs that an advice file names.
	advised map[string]bool
}

// A storedFact is a fact of the folder, with the subsystem whose file holds it.
type storedFact struct {
	builtin.Fact
	subsystem string
	// versions lists Releases one by one, since a range would wrongly include a release that is added in its middle
	// later.
	versions []string
}

// Add merges the findings of a release. No fact loses its slug, its subsystem
// or a release. It gives the number of new facts.
func (c *Catalog) Add(release builtin.Release, found []scan.Finding) (added int, err error) {
	if i := c.releases.index(release.Version); i < 0 {
		c.releases = append(c.releases, release)
		slices.SortFunc(c.releases, func(a, b builtin.Release) int { return compareVersions(a.Version, b.Version) })
	} else if known := c.releases[i].Commit; known != release.Commit {
		return 0, fmt.Errorf("release %s is commit %s in %s, but this is %s: check out its tag",
			release.Version, known, releasesFile, release.Commit)
	}
	at := c.releases.index(release.Version)
	known, later := &c.releases[at], c.releases[at+1:]
	if known.Only == nil || release.Only == nil {
		known.Only = nil // a checkout has shown all of it
	} else {
		known.Only = filesExcept(slices.Concat(known.Only, release.Only), "")
	}
	for _, m := range merge(found) {
		e := c.facts[m.pattern]
		if e == nil {
			slug := c.taken.claim(m.Message, m.subsystem)
			e = &storedFact{Fact: builtin.Fact{Slug: slug, File: m.File}, subsystem: m.subsystem}
			c.facts[m.pattern] = e
			added++
		}
		files := slices.Concat(e.OtherFiles, m.files, []string{e.File})
		e.versions = append(e.versions, release.Version)
		placesIt := func(r builtin.Release) bool { return r.Shows(e.File) && slices.Contains(e.versions, r.Version) }
		if placesIt(release) && !slices.ContainsFunc(later, placesIt) {
			e.Message, e.Names, e.Type, e.Severity = m.Message, m.Names, m.Type, m.severity(builtin.Repo)
			e.File, e.Line = m.File, m.Line
		}
		e.OtherFiles = filesExcept(files, e.File)
	}
	return added, nil
}

// Unadvised lists the facts of a release that no advice file names, by slug.
func (c *Catalog) Unadvised(version string) []builtin.Fact {
	var facts []builtin.Fact
	for _, e := range c.sorted() {
		if !c.advised[e.Slug] && slices.Contains(e.versions, version) {
			facts = append(facts, e.Fact)
		}
	}
	return facts
}
