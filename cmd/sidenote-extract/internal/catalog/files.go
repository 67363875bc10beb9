package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sidenote/internal/statefile/bounded"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

const releasesFile = "releases.jsonl"

// MaxFile bounds a file of the catalog, and a package's description.
const MaxFile bounded.Limit = 16 << 20

// Open reads the catalog in a folder. An empty folder is an empty catalog.
func Open(dir string) (*Catalog, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	c := &Catalog{dir: dir, facts: map[string]*storedFact{}, taken: slugs{}, advised: map[string]bool{}}
	releases, err := readLines[builtin.Release](filepath.Join(dir, releasesFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	c.releases = releases
	return c, errors.Join(c.eachFile("facts/*.jsonl", c.readFacts), c.eachFile("advice/*.toml", c.readAdvice))
}

func (c *Catalog) eachFile(glob string, read func(file string) error) error {
	names, err := fs.Glob(os.DirFS(c.dir), glob)
	for _, name := range names {
		err = errors.Join(err, read(filepath.Join(c.dir, name)))
	}
	return err
}

func (c *Catalog) readFacts(file string) error {
	facts, err := readLines[builtin.Fact](file)
	if err != nil {
		return err
	}
	subsystem := strings.TrimSuffix(filepath.Base(file), ".jsonl")
	for _, fact := range facts {
		versions, err := c.releases.expand(fact.Releases)
		if err != nil {
			return fmt.Errorf("%s: %s: %w", file, fact.Slug, err)
		}
		pattern := patterns.PatternOf(fact.Message)
		if other := c.facts[pattern]; other != nil {
			return fmt.Errorf("%s: %s has the same pattern as %s", file, fact.Slug, other.Slug)
		}
		c.facts[pattern] = &storedFact{Fact: fact, subsystem: subsystem, versions: versions}
		c.taken[fact.Slug] = true
	}
	return nil
}

func (c *Catalog) readAdvice(file string) error {
	text, err := readText(file)
	if err != nil {
		return err
	}
	named, added, err := builtin.AdviceSlugs(text)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for _, slug := range named {
		c.advised[slug] = true
	}
	for _, slug := range added {
		c.taken[slug] = true
	}
	return nil
}

func readText(file string) ([]byte, error) {
	text, err := bounded.ReadFile(file, MaxFile)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

func readLines[T any](file string) ([]T, error) {
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	var values []T
	for i, line := range bytes.Split(text, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var value T
		if err := json.Unmarshal(line, &value); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
		values = append(values, value)
	}
	return values, nil
}

func (c *Catalog) sorted() []*storedFact {
	return slices.SortedFunc(maps.Values(c.facts), func(a, b *storedFact) int { return cmp.Compare(a.Slug, b.Slug) })
}

// Save writes the releases and the facts back.
func (c *Catalog) Save() error {
	bySubsystem := map[string][]builtin.Fact{}
	for _, e := range c.sorted() {
		e.Releases = c.releases.compact(e.versions)
		bySubsystem[e.subsystem] = append(bySubsystem[e.subsystem], e.Fact)
	}
	if err := os.MkdirAll(filepath.Join(c.dir, "facts"), 0o755); err != nil {
		return err
	}
	err := replaceFile(filepath.Join(c.dir, releasesFile), JSONLines(c.releases))
	for subsystem, facts := range bySubsystem {
		err = errors.Join(err, replaceFile(filepath.Join(c.dir, "facts", subsystem+".jsonl"), JSONLines(facts)))
	}
	return err
}

// replaceFile works in one step, so that a full disk loses no slug.
func replaceFile(file string, content []byte) error {
	if err := os.WriteFile(file+".new", content, 0o644); err != nil {
		return errors.Join(err, os.Remove(file+".new"))
	}
	return os.Rename(file+".new", file)
}
