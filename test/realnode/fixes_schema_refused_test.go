//go:build unix

package realnode

import (
	"strings"
)

const (
	petTable = `#[table(accessor = pet, public)]
		pub struct Pet { #[primary_key] id: u32, #[index(btree)] owner: spacetimedb::Identity, keeper: String }
		#[table(accessor = toy, public)] pub struct Toy { #[index(btree)] pet_id: u32 }`
	ownPets    = "SELECT * FROM pet WHERE owner = :sender"
	ownToys    = "SELECT toy.* FROM toy JOIN pet ON toy.pet_id = pet.id WHERE pet.owner = :sender"
	firstNote  = "#[spacetimedb::view(accessor = first, public)] fn first(ctx: &spacetimedb::ViewContext) -> "
	nestedTree = `#[derive(spacetimedb::SpacetimeType)] pub struct Tree { branches: Vec<Tree> }
		#[table(accessor = forest)] pub struct Forest { tree: Tree }`
	flatTree = "#[table(accessor = branch)] pub struct Branch { id: u32, parent: u32 }"
)

// refusedModules compile, and the node does not take them.
var refusedModules = []fix{
	amended("two indexes on a column", "name-name-is-used-for-multiple-entities", "keep one",
		"#[table(accessor = a, index(accessor = by_n, btree(columns = [n])))] pub struct Ax { #[index(btree)] n: u8 }",
		"#[index(btree)] ", ""),
	amended("two types of one name", "name-name-is-used-for-multiple-types", `#[sats(name = "Other")]`,
		`mod a { #[derive(spacetimedb::SpacetimeType)] pub struct P { x: u8 } }
		mod b { #[derive(spacetimedb::SpacetimeType)] pub struct P { y: u8 } }
		#[table(accessor = pair)] pub struct Pair { a: a::P, b: b::P }`,
		"pub struct P { y", `#[sats(name = "Other")] pub struct P { y`),
	amended("two reducers of one name", "name-name-is-used-for-multiple-reducers-procedu", "Rename one",
		"#[reducer] pub fn writeNote(_: &ReducerContext) {}", "writeNote", "write_nothing"),
	amended("two columns of one name", "two-columns-with-one-stored-name", "Rename or remove one",
		"#[table(accessor = a)] pub struct Ax { maxHp: u8, max_hp: u8 }", "maxHp", "base_hp").firstPublish(),
	amended("table named like a system table", "table-name-is-reserved-for-system-use-table", `name = "store_item"`,
		"#[table(accessor = st_item)] pub struct Ax { n: u8 }", "st_item", `st_item, name = "store_item"`),
	amended("hyphen in a table's name", "identifier-name-contains-a-character-invalid", "`high_score`",
		`#[table(accessor = a, name = "high-score")] pub struct Ax { n: u8 }`, "-", "_"),
	amended("column twice in an index", "def-def-has-duplicate-columns-columns", "the column that you meant",
		"#[table(accessor = a, index(accessor = at, btree(columns = [x, x])))] pub struct Ax { x: u8, y: u8 }",
		"x, x", "x, y"),
	amended("two connect reducers", "multiple-reducers-defined-for-lifecycle-event-lif", "ordinary functions",
		`#[reducer(client_connected)] pub fn greet(_: &ReducerContext) {}
		#[reducer(client_connected)] pub fn enter(_ctx: &ReducerContext) {}`,
		"#[reducer(client_connected)] pub fn greet", "fn greet", "_ctx: &ReducerContext) {",
		"ctx: &ReducerContext) { greet(ctx)"),
	amended("view of numbers", "view-view-has-invalid-return-type-ty", "Wrap the value in a named struct",
		firstNote+"Vec<u32> { vec![1] }", "Vec<u32> { vec![1] }",
		"Vec<Id> { vec![Id { id: 1 }] } #[derive(spacetimedb::SpacetimeType)] pub struct Id { id: u32 }"),
	amended("undefined function", "wasm-unknown-env-import", "link its source into the module",
		`extern "C" { fn now() -> u32; } #[reducer] pub fn stamp(ctx: &ReducerContext) {
			ctx.db.note().id().delete(unsafe { now() });
		}`, `extern "C" { fn now() -> u32; }`, "unsafe fn now() -> u32 { 0 }"),

	filtered("struct in a filter", "row-filter-update-no-such-table", "stored name", "SELECT * FROM Pet", ownPets),
	filtered("struct in a first filter", "row-filter-no-such-table", "stored name", "SELECT * FROM Pet", ownPets).
		firstPublish(),
	filtered("filter without a colon", "row-filter-update-no-such-column", "`:sender`",
		strings.Replace(ownPets, ":", "", 1), ownPets),
	filtered("filter on a string", "row-filter-update-type-mismatch", "a plain `Identity` column",
		strings.Replace(ownPets, "owner", "keeper", 1), ownPets),
	filtered("subquery in a filter", "row-filter-update-unsupported-expression", ownToys,
		"SELECT * FROM toy WHERE pet_id IN (SELECT id FROM pet)", ownToys),
	filtered("columns in a filter", "row-filter-update-selects-columns", ownPets,
		strings.Replace(ownPets, "*", "id", 1), ownPets),
	filtered("limit in a filter", "row-filter-update-unsupported-clause", ownPets, ownPets+" LIMIT 3", ownPets),
	routed("parameter in a route", "router-panicked-on-path", "a fixed path", `get("/users/:id", h)`, "/:id"),
	routed("two routes on a path", "router-panicked-on-route", "the only one on its path",
		`get("/a", h).any("/a", h)`, `get("/a", h).`),

	amended("init with a parameter", "init-crashed", "remove that",
		"#[reducer(init)] pub fn init(_: &ReducerContext, _size: u32) {}", ", _size: u32", "").firstPublish(),
	amended("init that panics", "init-crashed", "publish under a spare name",
		"#[reducer(init)] pub fn init(ctx: &ReducerContext) { ctx.db.note().id().find(1).unwrap(); }",
		".unwrap()", "").firstPublish().after(func(s *site) {
		s.edit("spacetimedb/src/lib.rs", "#[reducer(init)]", "#[reducer]")
		s.sh(publishProject + "-spare; ! spacetime call trial-spare init; spacetime logs trial-spare | grep PANIC")
	}),
	{
		name: "view that panics for a subscriber", slug: "trapped-while-evaluating-views-during-database-upd",
		needs: rustProject,
		provoke: func(s *site) {
			s.publishModule(firstNote + "Option<Note> { ctx.db.note().id().find(0) }")
			s.writeModule(firstNote + "Option<Note> { Some(ctx.db.note().id().find(0).unwrap()) }")
			s.command = "spacetime subscribe --print-initial-update trial 'SELECT * FROM first' > seen 2> /dev/null &" +
				"trap \"kill $!\" EXIT; until [ -s seen ]; do kill -0 $! || exit; sleep 0.1; done; " + publishProject
		},
		says: []string{"make it cope with the existing rows"},
		follow: func(s *site) {
			s.sh("spacetime logs trial | grep 'PANIC: first'; rm seen")
			s.writeModule(firstNote + "Option<Note> { ctx.db.note().id().find(1) }")
		},
	},
	rewritten("update with a nested type", "recursive-type-in-plan", "their parent by id", nestedTree, flatTree),
	rewritten("type that contains itself", "publish-cut-off", "refer to their parent by id", nestedTree, flatTree).
		firstPublish().after(restartAfterRecursion),
	{
		name: "panic on a type that contains itself", slug: "recursive-type-crashes-node", needs: rustProject,
		provoke: func(s *site) {
			s.writeModule(nestedTree)
			s.command += "-new"
		},
		symptom: func(s *site) string {
			if s.runCommand() == "" {
				return ""
			}
			return s.lastWords()
		},
		says:   []string{"Start the node again", "refer to their parent by id"},
		follow: inTurn(restartAfterRecursion, func(s *site) { s.writeModule(flatTree) }),
	},
	{
		name: "half a module file", slug: "wasm-unexpected-end-of-file", needs: rustProject,
		provoke: func(s *site) {
			s.sh("truncate -s 50000 trial.wasm")
			s.command = publishModule
		},
		says: []string{"Build it again with `spacetime build`"},
		follow: func(s *site) {
			s.sh("spacetime build --module-path spacetimedb; cp " + builtModule + " .")
		},
	},
	{
		name: "library that is no module", slug: "unable-to-determine-abi-of-module-may-be-on-an-sp",
		needs:   rustProject,
		provoke: func(s *site) { s.write("spacetimedb/src/lib.rs", "pub fn add(a: u32) -> u32 { a + 1 }") },
		says:    []string{"declares a table or reducer"},
		follow:  func(s *site) { s.writeModule("") },
	},
	{
		name: "connect reducer with a parameter", slug: "call-fails-on-connect-reducer-parameters", needs: rustProject,
		provoke: func(s *site) {
			s.writeModule("#[reducer(client_connected)] pub fn enter(_: &ReducerContext, _name: String) {}")
			s.sh(publishProject + "-new")
			s.command = "spacetime call trial-new write_note 1 hello"
		},
		says: []string{"Remove every parameter but the context"},
		follow: func(s *site) {
			s.edit("spacetimedb/src/lib.rs", ", _name: String", "")
			s.sh(publishProject + "-new")
		},
	},
	{
		name: "init called by hand", slug: "can-t-directly-call-special-0-lifecycle-reduce", needs: rustProject,
		provoke: func(s *site) {
			s.publishModule("#[reducer(init)] pub fn init(_: &ReducerContext) {}")
			s.command = "spacetime call trial init"
		},
		says: []string{"call it from an ordinary reducer"},
		follow: func(s *site) {
			s.publishModule(`fn seed(_: &ReducerContext) {}
				#[reducer(init)] pub fn init(ctx: &ReducerContext) { seed(ctx) }
				#[reducer] pub fn reseed(ctx: &ReducerContext) { seed(ctx) }`)
			s.command = "spacetime call trial reseed"
		},
	},
}

// amended is a fix that consists in these replacements in the wrong code, given in pairs of old and new.
func amended(name, slug, says, wrong string, replacements ...string) fix {
	return rewritten(name, slug, says, wrong, strings.NewReplacer(replacements...).Replace(wrong))
}

// firstPublish publishes to a new database, for which the node has other words than for an update.
func (f fix) firstPublish() fix { return f.besides(func(s *site) { s.command += "-new" }) }

func (f fix) unstable() fix {
	return f.besides(editing(manifest, `"=2.8.3"`, `{ version = "=2.8.3", features = ["unstable"] }`))
}

func filtered(name, slug, says, wrong, right string) fix {
	return amended(name, slug, says, petTable+`#[spacetimedb::client_visibility_filter]
		const OWN: spacetimedb::Filter = spacetimedb::Filter::Sql("`+wrong+`");`, wrong, right).unstable()
}

func routed(name, slug, says, routes, surplus string) fix {
	return amended(name, slug, says, `use spacetimedb::http::*;
		#[handler] fn h(_: &mut HandlerContext, _request: Request) -> Response { Response::new(Body::empty()) }
		#[router] fn routes() -> Router { Router::new().`+routes+" }", surplus, "").unstable()
}

func restartAfterRecursion(s *site) {
	if words := s.lastWords(); !strings.Contains(words, "RecursiveTypeRef") {
		s.Fatalf("the node's last words are: %s", words)
	}
	s.mustStart()
}
