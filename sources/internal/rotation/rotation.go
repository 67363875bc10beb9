// Package rotation knows the names that log rotation gives to files, and their order.
//
// A rotator marks an old file with a number or a date, either after the name
// (x.log.1, x.log-20260301) or before its extension (x.1.log, x-20260301.log).
// A compressor may then add .gz or .zst.
package rotation

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	afterName = regexp.MustCompile(`(?i)^(.+?)(?:\.(\d{1,4})|[-._](\d{4}[-._T:\d]*\d)|\.old)?(?:\.gz|\.zst)?$`)
	// beforeExtension is stricter, since ports and process ids stand there too.
	beforeExtension = regexp.MustCompile(
		`^(.+?)(?:\.(\d{1,3})|[-._](20\d\d[-._]?(?:0[1-9]|1[0-2])(?:[-._T:\d]*\d)?|1\d{9}))(\.[A-Za-z]+)$`)
	notDigit = regexp.MustCompile(`\D`)
)

// unrotated is the age of a name without a mark. It sorts after all others.
const unrotated = "~~"

// ageOf gives a text that sorts the marks oldest first: dates rising, then neither date nor number, then numbers
// falling.
func ageOf(number, date string) string {
	if n, err := strconv.Atoi(number); err == nil {
		return fmt.Sprintf("~%04d", 9999-n)
	}
	return cmp.Or(notDigit.ReplaceAllString(date, ""), "old")
}

// A file is a path, taken apart.
type file struct {
	path, current string
	inner, outer  string // the ages, by the marks before the extension and after the name
}

func parse(path string, isLog func(path string) bool) file {
	dir, name := filepath.Split(path)
	f := file{path: path, current: path, inner: unrotated, outer: unrotated}
	if m := afterName.FindStringSubmatch(name); m != nil && m[1] != name {
		name = m[1]
		f.current, f.outer = dir+name, ageOf(m[2], m[3])
	}
	if m := beforeExtension.FindStringSubmatch(name); m != nil && isLog(dir+m[1]+m[4]) {
		f.current, f.inner = dir+m[1]+m[4], ageOf(m[2], m[3])
	}
	return f
}

// Current gives the path that a rotated file had while it was written, and any other path as it is.
// x.1.log may well be a log of its own, so it counts as rotated only if isLog is true of x.log.
func Current(path string, isLog func(path string) bool) string { return parse(path, isLog).current }

// Sort puts the files of each log together, oldest first.
func Sort(paths []string, isLog func(path string) bool) {
	files := make([]file, len(paths))
	for i, path := range paths {
		files[i] = parse(path, isLog)
	}
	copy(paths, oldestFirst(files))
}

// Of gives the paths of a log's rotated files, oldest first. Names is the sorted listing of its folder.
func Of(log string, names []string) []string {
	dir, name := filepath.Split(log)
	var files []file
	for _, separator := range []string{"-", ".", "_"} {
		prefix := strings.TrimSuffix(name, filepath.Ext(name)) + separator
		first, _ := slices.BinarySearch(names, prefix)
		for _, other := range names[first:] {
			if !strings.HasPrefix(other, prefix) {
				break
			}
			if f := parseBeside(log, dir+other); f.current == log && other != name {
				files = append(files, f)
			}
		}
	}
	return oldestFirst(files)
}

// parseBeside is parse for a known log, whose own name may end like a rotated file's, as out.8080 does.
func parseBeside(log, path string) file {
	if added, ok := strings.CutPrefix(path, log); ok {
		if m := afterName.FindStringSubmatch("x" + added); m != nil && m[1] == "x" {
			return file{path: path, current: log, inner: unrotated, outer: ageOf(m[2], m[3])}
		}
	}
	return parse(path, func(other string) bool { return other == log })
}

func oldestFirst(files []file) (paths []string) {
	slices.SortFunc(files, func(a, b file) int {
		return cmp.Or(strings.Compare(a.current, b.current), strings.Compare(a.inner, b.inner),
			strings.Compare(a.outer, b.outer), strings.Compare(a.path, b.path))
	})
	for _, f := range files {
		paths = append(paths, f.path)
	}
	return paths
}
