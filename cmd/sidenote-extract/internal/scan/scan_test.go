package scan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"sidenote/patterns"
)

// Each case is a file, and its findings as "type severity message [names]".
var cases = []struct {
	name, source string
	want         []string
}{
	{"thiserror.rs", `enum E { #[error("no table {0}")] A(TableId), #[error(transparent)] B(io::Error),
		#[error("bad row {row:?} in {}", .table.name())] C { row: u8, table: T }, #[error("{0}")] D(String) }`,
		[]string{"exception error no table {0} [table_id]", "exception error bad row {row:?} in {} [row name]"}},
	{"strings.rs", "fn f() { bail!(\"set {{a}} has \\\n   {n:>3}{unit}\\u{21}\\n\"); bail!(r#\"raw \"\\n\" {x}\"#); " +
		"x.expect(\"not {formatted}\"); let c = '\"';\n" +
		`bail!(concat!("two ", "halves {}"), e); bail!("{x} twice {x}"); /* bail!("comment") */ }`,
		[]string{"exception error set {{a}} has {n:>3}{unit}! [n]", `exception error raw "\n" {x}`,
			"panic error not {{formatted}}",
			"exception error two halves {} [error]", "exception error {x} twice {x} [x x_2]"}},
	{"calls.rs", `fn f() { ensure!(a == "x", "a is wrong"); assert_eq!(a, "other", "a differs"); assert!(ok);
		debug_assert!(ok, "debug only");
		x.with_context(|| format!("opening {}", path.display()))?; x.ok_or("nothing there")?; x.map_err(|_| { log();
		"too late".to_string() })?;
		return Err(io::Error::new(Kind::Other, "short write")); (StatusCode::NOT_FOUND, "No such page");
		(StatusCode::OK, "All fine"); }`,
		[]string{"exception error a is wrong", "panic error a differs", "exception error opening {} [path]",
			"exception error nothing there",
			"exception error too late", "exception error short write", "http error No such page"}},
	{"logs.rs", `fn f() { log::info!("node started"); log::info!("call failed: {e}"); log::trace!("step failed");
		tracing::warn!(target: "some target", %id, sql = "a query", late, "queue is long");
		tracing::error!(message = "query broke", id = 1);
		println!("Locked. It cannot be deleted."); info!("client from unknown ip"); eprintln!("Warning: old config");
		eprintln!("Error: {e}");
		tokio::select! { _ = a => { error!("{}", format!("inner {x}")) } } }`,
		[]string{"console warning call failed: {e}", "console warning queue is long", "console error query broke",
			"console warning Warning: old config", "console error inner {x}"}},
	{"variables.rs", `const HELP: &str = "ask again"; fn f() { let text = format!("{who} is away"); Err(text) }
		fn g() { Err(text); bail!("{HELP}: {e}") }`,
		[]string{"exception error {who} is away", "exception error ask again: {e}"}},
	{"display.rs", `impl fmt::Display for Full { fn fmt(&self, f: &mut F) -> R {
		match self { A => write!(f, "bag is full"), B => f.write_str("box is full") } } }
		impl std::error::Error for Full {}
		impl fmt::Display for Point { fn fmt(&self, f: &mut F) -> R { write!(f, "point at {x}") } }`,
		[]string{"exception error bag is full", "exception error box is full"}},
	{"errno.rs", `macro_rules! errnos { ($m:ident) => { $m!(NO_ROOM(9, "There is no room"),); };
		}`, []string{"error_code error There is no room"}},
	{"leftout.rs", `#[cfg(test)] mod tests { fn f() { panic!("in a test") } }
		#[cfg(any(test, feature = "test"))] fn h<A, B>() { panic!("a helper") }
		#[tokio::test] async fn t() { panic!("a test") } const _: () = assert!(true, "at compile time");
		#[cfg(not(test))] fn real() { panic!("for real") }`, []string{"panic error for real"}},
	{"newer.rs", `fn f() { if let Some(a) = &raw const b && let Ok(c) = async || d { unsafe extern "C" { safe fn x(); }
		bail!("still found") } }`,
		[]string{"exception error still found"}},
	{"saved.rs", "\ufefffn f() {\r\n panic!(\"one \\\r\n line\r\ntwo\") }", []string{"panic error one line\ntwo"}},
	{"a.ts", "const r = /[\"(]/; function f() { throw new SenderError(`no ${ctx.itemName} in {bag}`); " +
		"throw new Error('it\\'s ' + count + \" short\");\n" +
		"throw new RangeError(big ? 'too big' : 'too small'); console.warn('slow link'); console.log('all good'); }",
		[]string{"exception error no {item_name} in {{bag}}", "exception error it's {count} short",
			"exception error too big", "exception error too small", "console warning slow link"}},
	{"a.tsx", `const A = () => { throw Error("no client");
		return <p>don't (panic</p> }`, []string{"exception error no client"}},
	{"a.cs", `class E : Exception { public override string Message => "Out of gold"; void F() {
		throw new Exception($"{{{a.Size:N0}}} and {b} left"); throw new ArgumentException("Bad size", "size");
		throw new Exception(@"say ""hi"" \n");
		Log.Error(string.Format("cell {1} of {0}", table, row)); throw new Exception("""
		  raw text
		  """); } }`,
		[]string{"exception error Out of gold", "exception error {{{size}}} and {value} left",
			"exception error Bad size", `exception error say "hi" \n`,
			"console error cell {1} of {0} [row table]", "exception error raw text"}},
	{"branches.cs", "class A { void F() {\n#if X\nif (a) {\n#else\nif (b) {\n#endif\n" +
		"throw new Exception(\"in a branch\"); } } }", []string{"exception error in a branch"}},
	{"a.cpp", "#define CHECK(x) \\\n /* why */ \\\n if (!x) { LOG_PANIC(\"check broke\"); } \\\n use(#x \"_\")\n" +
		`void f() { fprintf(stderr, "ERROR: %s is %zu%% " "full\n", name.c_str(), used);
			throw std::runtime_error(std::string("lost ") + key);
		std::cerr << "cannot open " << path << std::endl; UE_LOG(LogTemp, Warning, TEXT("slow %s"), *Link);
		UE_LOG(LogTemp, Log, TEXT("all good"));
		static_assert(A, "invalid type here"); }`,
		[]string{"panic error check broke", "console error ERROR: {name} is {used}% full", "exception error lost {key}",
			"console error cannot open {path}", "console warning slow {link}"}},
}

func TestFile(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			found, err := File(c.name, []byte(c.source))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, f := range found {
				got = append(got,
					strings.TrimSuffix(fmt.Sprint(f.Type, " ", f.Severity, " ", f.Message, " ", f.Names), " []"))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		"fn f() {\n g(]": `line 2: unexpected "]"`, "fn f() {": "not closed", "\xff\xfef\x00": "UTF-16",
		strings.Repeat("(", 300): "nest", strings.Repeat(" ", maxFileSize+1): "larger than 4 MiB",
	} {
		_, skipped := Files(fstest.MapFS{"a.rs": {Data: []byte(source)}}, []string{"a.rs"})
		if len(skipped) != 1 || !strings.Contains(skipped[0].Error(), want) {
			t.Errorf("%.20q: got %v, want %q", source, skipped, want)
		}
	}
}

func TestTextsThatDoubleAreDropped(t *testing.T) {
	source := `const V0 = "lost it";`
	for i := range 64 {
		source += fmt.Sprintf("const V%d = (V%d) + (V%[2]d);", i+1, i)
	}
	found, err := File("a.ts", []byte(source+`throw new Error(V1); throw new Error(V64)`))
	if err != nil || len(found) != 1 || found[0].Message != "lost itlost it" {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestSources(t *testing.T) {
	want := []string{"Lib.CS", "cli/src/commands/build.rs", "src/build.rs", "src/contest.rs", "src/latest/a.ts"}
	tree := fstest.MapFS{}
	for _, name := range append(want, "build.rs", "cli/build.rs", "mysrc/build.rs", "README.md", "src/a_test.rs",
		"src/a.spec.ts", "src/a.d.ts", "tests/a.rs", "benches/a.rs",
		"Game.Tests/A.cs", "target/a.rs", "node_modules/x/a.ts", "src/module_bindings/a.rs", ".git/a.rs") {
		tree[name] = &fstest.MapFile{}
	}
	if got, err := Sources(tree); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

// Whatever the source, a finding's pattern compiles and has a name for each group.
func FuzzFile(f *testing.F) {
	for i, c := range cases {
		f.Add(uint8(i), c.source)
	}
	f.Fuzz(func(t *testing.T, which uint8, source string) {
		found, err := File(cases[int(which)%len(cases)].name, []byte(source))
		if c := cases[int(which)%len(cases)]; source == c.source && len(found) != len(c.want) {
			t.Fatalf("%d findings in %s, want %d: %v", len(found), c.name, len(c.want), err)
		}
		for _, finding := range found {
			pattern, err := regexp.Compile(patterns.PatternOf(finding.Message))
			if err != nil {
				t.Fatalf("%q: %v", finding.Message, err)
			}
			names := slices.Compact(slices.Sorted(slices.Values(finding.Names)))
			if names != nil && len(names) != pattern.NumSubexp() || finding.Line < 1 ||
				finding.Line > 1+strings.Count(source, "\n") {
				t.Fatalf("%+v has %d groups", finding, pattern.NumSubexp())
			}
		}
	})
}
