package compat

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestGoAPI(t *testing.T) {
	packages := publicPackages(t)
	release := releasedList(t, "api.txt", describeAPI(packages, nil))
	requireKept(t, release, describeAPI(packages, release))
}

// publicPackages loads, from the compiler's export data, the packages that another module can import.
func publicPackages(t *testing.T) (public []*types.Package) {
	list := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}} {{.Export}}",
		"./annotator/...", "./patterns/...", "./sinks/...", "./sources/...")
	list.Dir, list.Stderr = root, os.Stderr
	out, err := list.Output()
	must(t, err)
	exportFiles := map[string]string{}
	for _, line := range lines(string(out)) {
		path, file, _ := strings.Cut(line, " ")
		exportFiles[path] = file
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(exportFiles[path]) }
	loader := importer.ForCompiler(token.NewFileSet(), "gc", open)
	for _, path := range slices.Sorted(maps.Keys(exportFiles)) {
		if !strings.Contains(path+"/", "/internal/") {
			p, err := loader.Import(path)
			must(t, err)
			public = append(public, p)
		}
	}
	return public
}

// An api lists what a user's code can rely on, one fact a line.
type api struct {
	// names has the public name of each type, so that a type may move behind an alias.
	names map[types.Type]string
	facts []string
}

// describeAPI lists the facts of some packages. Of a type's public names, it prefers one that the release's facts use.
func describeAPI(packages []*types.Package, release []string) []string {
	a := api{names: map[types.Type]string{}}
	var exported []types.Object
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if token.IsExported(name) {
				exported = append(exported, p.Scope().Lookup(name))
			}
		}
	}
	for _, object := range exported {
		if _, isType := object.(*types.TypeName); !isType {
			continue
		}
		name, target := publicName(object), types.Unalias(object.Type())
		isReleased := slices.ContainsFunc(release, func(fact string) bool { return strings.HasPrefix(fact, name+": ") })
		if _, isNamed := target.(*types.Named); isNamed && (isReleased || a.names[target] == "") {
			a.names[target] = name
		}
	}
	for _, object := range exported {
		switch object := object.(type) {
		case *types.Const:
			a.add(object, "const %s = %s", a.format(object.Type()), object.Val().ExactString())
		case *types.Var:
			a.add(object, "var %s", a.format(object.Type()))
		case *types.Func:
			a.add(object, "%s", a.format(object.Type()))
		case *types.TypeName:
			a.addType(object)
		}
	}
	return a.facts
}

func publicName(object types.Object) string {
	return strings.TrimPrefix(object.Pkg().Path(), "sidenote/") + "." + object.Name()
}

func (a *api) add(object types.Object, format string, args ...any) {
	a.facts = append(a.facts, publicName(object)+": "+fmt.Sprintf(format, args...))
}

func (a *api) addType(object *types.TypeName) {
	typ := object.Type()
	if fields, isStruct := typ.Underlying().(*types.Struct); isStruct {
		a.add(object, "type struct")
		a.addFields(object, fields)
	} else {
		a.add(object, "type %s", a.format(typ.Underlying()))
	}
	for receiver, methods := range map[string]*types.MethodSet{
		"method": types.NewMethodSet(typ), "pointer method": types.NewMethodSet(types.NewPointer(typ)),
	} {
		for method := range methods.Methods() {
			if method.Obj().Exported() {
				a.add(object, "%s %s %s", receiver, method.Obj().Name(), a.format(method.Type()))
			}
		}
	}
}

func (a *api) addFields(object types.Object, fields *types.Struct) {
	allExported := true
	for i := range fields.NumFields() {
		field := fields.Field(i)
		if !field.Exported() {
			allExported = false
			continue
		}
		a.add(object, "field %s %s", field.Name(), a.format(field.Type()))
		if field.Embedded() {
			a.add(object, "field %s is embedded", field.Name())
		}
		key, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
		if key != "" && key != "-" {
			a.add(object, "field %s is %q in JSON", field.Name(), key)
		}
	}
	if allExported && types.Comparable(fields) { // the others are handles, which are compared as pointers
		a.add(object, "comparable")
	}
}

// format writes a type with public names, and without the names of parameters.
func (a *api) format(typ types.Type) string {
	switch typ := types.Unalias(typ).(type) {
	case *types.Pointer:
		return "*" + a.format(typ.Elem())
	case *types.Slice:
		return "[]" + a.format(typ.Elem())
	case *types.Map:
		return "map[" + a.format(typ.Key()) + "]" + a.format(typ.Elem())
	case *types.Signature:
		parameters := a.formatAll(typ.Params())
		if typ.Variadic() {
			parameters += "..."
		}
		return strings.TrimSuffix("func("+parameters+") ("+a.formatAll(typ.Results())+")", " ()")
	case *types.Interface: // in one fact, since a further method breaks those who implement it
		var methods []string
		for method := range typ.Methods() {
			methods = append(methods, method.Name()+" "+a.format(method.Type()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	default:
		if name, isPublic := a.names[typ]; isPublic {
			return name
		}
		if strings.Contains(typ.String(), "/internal/") {
			return "internal" // no user can name it
		}
		return typ.String()
	}
}

func (a *api) formatAll(tuple *types.Tuple) string {
	var list []string
	for v := range tuple.Variables() {
		list = append(list, a.format(v.Type()))
	}
	return strings.Join(list, ", ")
}

// A sourceImporter is a package's source. Whatever that imports has a type Point.
type sourceImporter string

func (source sourceImporter) Import(path string) (*types.Package, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", string(source), 0)
	if err != nil {
		return nil, err
	}
	moved := sourceImporter("package moved; type Point struct{ X int `json:\"x\"` }; func (Point) Far() bool")
	return (&types.Config{Importer: moved, IgnoreFuncBodies: true}).Check(path, files, []*ast.File{file}, nil)
}

func TestWhatBreaksTheGoAPI(t *testing.T) {
	const point = "type Spot struct{ X int `json:\"x\"` }; func (Spot) Far() bool"
	const before = "package p; " + point + `
		const Limit = 1
		type Sink interface{ Put(Spot) }
		func Near(a Spot, more ...int) []*Spot`
	describe := func(source string, release []string) []string {
		p, err := sourceImporter(source).Import("sidenote/p")
		must(t, err)
		return describeAPI([]*types.Package{p}, release)
	}
	release := describe(before, nil)
	for _, change := range []struct {
		from, to string
		breaks   bool
	}{
		{"const Limit", "func New(); const Limit", false},
		{"struct{ X", "struct{ Y int; X", false},
		{"a Spot", "b Spot", false},
		{point, `import "sidenote/internal/moved"; type Spot = moved.Point`, false},
		{point, `import "sidenote/internal/moved"; type Spot = moved.Point; type Dot = Spot`, false},
		{point, `import "sidenote/internal/moved"; type Spot moved.Point`, true},
		{"Near", "near", true},
		{"...int", "[]int", true},
		{"X int", "X int64", true},
		{`"x"`, `"y"`, true},
		{"struct{ X", "struct{ Y []int; X", true},
		{"func (Spot)", "func (*Spot)", true},
		{"Put(Spot)", "Put(Spot); Close()", true},
		{"= 1", "= 2", true},
	} {
		lost := missing(release, describe(strings.Replace(before, change.from, change.to, 1), release))
		if (len(lost) > 0) != change.breaks {
			t.Errorf("from %q to %q, these are lost: %q", change.from, change.to, lost)
		}
	}
}
