// Package scan finds the error messages in source code. Start with [File]: walk.go visits its tokens, rules.go says
// which calls take a message, and evaluate.go works out the text of an argument.
package scan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"sidenote/cmd/sidenote-extract/internal/syntax"
	"sidenote/patterns"
)

// Limits, in bytes. Larger files are generated, and longer texts are documents.
const (
	maxFileSize    = 4 << 20
	maxMessageSize = 4 << 10
)

// A Finding is one message at one place.
type Finding struct {
	// Message is in the syntax of [patterns.PatternOf].
	Message string
	// Names has one name for each group of the pattern, where Message leaves any unnamed.
	Names []string
	// Type and Class are errlookup's errorType and errorClass.
	Type, Class string
	Severity    patterns.Severity
	File        string
	Line        int
}

// File finds the messages of one of the [Sources], each once, in the order of their lines.
func File(name string, source []byte) ([]Finding, error) {
	language := syntax.LanguageOf(name)
	tokens, err := syntax.Parse(language, source)
	if err != nil {
		return nil, err
	}
	f := file{path: name, language: language, errorTypes: errorTypesOf(source), variables: map[string][]template{}}
	f.walk(tokens)
	// The sort is stable so that a text keeps the usage of the outermost call, which the walk meets first.
	slices.SortStableFunc(f.found, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	seen := map[string]bool{}
	return slices.DeleteFunc(f.found, func(found Finding) bool {
		repeated := seen[found.Message]
		seen[found.Message] = true
		return repeated
	}), nil
}

var (
	warningLabel = regexp.MustCompile(`^\W*(?i:warn)`)
	// bareLabel would match every error that a program prints.
	bareLabel = regexp.MustCompile(`^\W*(?i:error|warning|fatal|context|<?unknown>?)\W*$`)
)

// report adds those texts to the findings that can be error messages.
func (f *file) report(to usage, class string, texts []template) {
	for _, text := range texts {
		if len(text.text) > maxMessageSize || !text.hasEnoughFixedText() || bareLabel.MatchString(text.text) ||
			!to.accepts(text.text) {
			continue
		}
		found := Finding{Type: to.errorType, Class: class, Severity: to.severity, File: f.path, Line: text.line}
		found.Message, found.Names = text.message()
		if to.needsFailure && warningLabel.MatchString(text.text) {
			found.Severity = patterns.Warning
		}
		f.found = append(f.found, found)
	}
}

var (
	leftOutFolder = regexp.MustCompile(`(?i)^(\..+|target|node_modules|dist|obj|vendor|third_?party|` +
		`module_bindings|ModuleBindings|` +
		`(.+[._-])?(tests?|testdata|benches|benchmarks|examples)~?|__tests__|test-.+)$`)
	leftOutFile = regexp.MustCompile(`(?i)^((.+[._-])?(prop)?tests?([._-].+)?\.\w+|.+\.(spec|d|g|generated)\.\w+)$`)
)

// Sources lists a tree's source files, without tests, benchmarks, examples and
// generated or vendored code.
func Sources(tree fs.FS) ([]string, error) {
	var names []string
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && leftOutFolder.MatchString(base):
			return fs.SkipDir
		case entry.IsDir(), leftOutFile.MatchString(base), isBuildScript(name):
		case syntax.LanguageOf(name) != 0:
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// isBuildScript tells cargo's build script from a module that is named build.
func isBuildScript(name string) bool {
	return path.Base(name) == "build.rs" && !strings.Contains("/"+name, "/src/")
}

// Files finds the messages of the named files, in their order. It gives one
// error for each file that it had to skip.
func Files(tree fs.FS, names []string) (found []Finding, skipped []error) {
	findings, errs := make([][]Finding, len(names)), make([]error, len(names))
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	var group sync.WaitGroup
	for i, name := range names {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			findings[i], errs[i] = read(tree, name)
			if errs[i] != nil {
				errs[i] = fmt.Errorf("%s: %w", name, errs[i])
			}
		})
	}
	group.Wait()
	return slices.Concat(findings...), slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

func read(tree fs.FS, name string) ([]Finding, error) {
	switch info, err := fs.Stat(tree, name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("larger than %d MiB", maxFileSize>>20)
	}
	source, err := fs.ReadFile(tree, name)
	if err != nil {
		return nil, err
	}
	return File(name, source)
}
