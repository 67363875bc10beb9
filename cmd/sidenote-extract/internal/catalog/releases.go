package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sidenote/patterns/builtin"
)

var versionSyntax = regexp.MustCompile(`^[vV]?((\d{1,6})\.(\d{1,6})\.(\d{1,6})(?:-hotfix(\d{1,6}))?)$`)

// Version gives the version that a release's tag names.
func Version(tag string) (string, error) {
	match := versionSyntax.FindStringSubmatch(tag)
	if match == nil {
		return "", fmt.Errorf("%q is not a release: write it like v2.9.0 or v2.9.0-hotfix1", tag)
	}
	return match[1], nil
}

// compareVersions orders by number, and a hotfix after its base.
func compareVersions(a, b string) int {
	numbers := func(version string) []int {
		n := make([]int, 4)
		_, _ = fmt.Sscanf(version, "%d.%d.%d-hotfix%d", &n[0], &n[1], &n[2], &n[3]) // most have no hotfix
		return n
	}
	return slices.Compare(numbers(a), numbers(b))
}

// releaseList is the known releases, oldest first.
type releaseList []builtin.Release

func (h releaseList) index(version string) int {
	return slices.IndexFunc(h, func(r builtin.Release) bool { return r.Version == version })
}

// expand lists the versions of ranges.
func (h releaseList) expand(ranges []string) ([]string, error) {
	var versions []string
	for _, span := range ranges {
		first, last, _ := strings.Cut(span, "..")
		from, to := h.index(first), h.index(cmp.Or(last, first))
		if from < 0 || to < from {
			return nil, fmt.Errorf("%s does not have the releases %q", releasesFile, span)
		}
		for _, release := range h[from : to+1] {
			versions = append(versions, release.Version)
		}
	}
	return versions, nil
}

// compact writes versions as the fewest ranges.
func (h releaseList) compact(versions []string) []string {
	var ranges []string
	first := ""
	for _, release := range h {
		switch {
		case !slices.Contains(versions, release.Version):
			first = ""
		case first == "":
			first, ranges = release.Version, append(ranges, release.Version)
		default:
			ranges[len(ranges)-1] = first + ".." + release.Version
		}
	}
	return ranges
}
