//go:build unix

package realnode

import "strings"

// panicked is a fix for a reducer that panics. The changes to its code are pairs of old and new.
func panicked(name, slug, says, code string, changes ...string) fix {
	return fix{
		name: name, slug: slug, needs: rustProject, says: []string{says},
		provoke: func(s *site) { s.publishModule(imports + code) },
		symptom: panicOfCall,
		follow:  func(s *site) { s.publishModule(imports + strings.NewReplacer(changes...).Replace(code)) },
	}
}

// panicOfCall calls the reducer, and gives the module's log if that crashes. An Err is no crash.
func panicOfCall(s *site) string {
	output, err := s.try("spacetime call trial act")
	switch {
	case strings.Contains(output, "fatal error"):
		return s.sh("spacetime logs trial")
	case err != nil && !strings.Contains(output, "Response text: "):
		return output
	default:
		return ""
	}
}

// fallible declares a reducer that returns a Result.
func fallible(body string) string {
	return strings.Replace(reducerOf(body+"\n    Ok(())"), "Context)", "Context) -> Result<(), String>", 1)
}

// These values are not known when the module is compiled.
const (
	noNotes   = "let notes: Vec<Note> = ctx.db.note().iter().filter(|n| n.id == 0).collect();\n"
	firstText = "let text = ctx.db.note().id().find(1).unwrap().text;\n"
)

var panicFixes = []fix{
	panicked("missing row unwrapped", "unwrap-on-none-in-module", "in place of `.unwrap()`",
		reducerOf("ctx.db.note().id().find(0).unwrap();"),
		"Context)", "Context) -> Result<(), String>", ".unwrap();", `.ok_or("not found")?; Ok(())`),
	panicked("error unwrapped", "unwrap-on-err-in-module", "`.map_err(|e| e.to_string())?`",
		fallible(firstText+"text.parse::<u32>().unwrap();"), ">().unwrap()", ">().map_err(|e| e.to_string())?"),
	panicked("key inserted twice", "insertion-error-duplicate-unique-column", "call `try_insert` and handle",
		fallible("ctx.db.note().insert(Note { id: 1, text: String::new() });"),
		"insert", "try_insert", "});", `}).map_err(|_| "refused")?;`),
	panicked("update of a missing row", "the-row-was-not-found-e-g-in-an-update-call", "Call `find` just before",
		reducerOf("{ ctx.db.note().id().update(Note { id: 0, text: String::new() }); }"),
		"{ ctx", "if ctx.db.note().id().find(0).is_some() { ctx"),
	panicked("first of an empty list", "index-out-of-bounds-in-module", "`.get(i)`",
		reducerOf(noNotes+"let _ = &notes[0];"), "&notes[0]", "notes.get(0)"),
	panicked("mean of no rows", "divide-by-zero-in-module", "`checked_div`",
		reducerOf(noNotes+"let _ = 100usize / notes.len();"), " / notes.len()", ".checked_div(notes.len())"),
	panicked("draw from no rows", "empty-random-range-in-module", "start is below its end",
		"use spacetimedb::rand::Rng;"+reducerOf(noNotes+"{ ctx.rng().gen_range(0..notes.len()); }"),
		"{ ctx", "if 0 < notes.len() { ctx"),
	panicked("text cut by bytes", "not-a-char-boundary-in-module", "`text.chars().take(n).collect::<String>()`",
		reducerOf(firstText+`let _ = &format!("é{text}")[..1];`), "[..1]", ".chars().take(1).collect::<String>()"),
	panicked("system clock", "time-not-implemented-in-module", "`ctx.timestamp`",
		reducerOf("let _ = std::time::SystemTime::now();"), "std::time::SystemTime::now()", "ctx.timestamp"),
	panicked("sleep", "thread-sleep-in-module", "`scheduled_at: (ctx.timestamp + delay).into()`",
		timer+reducerOf("let delay = std::time::Duration::from_secs(1); std::thread::sleep(delay);"),
		"std::thread::sleep(delay)",
		"ctx.db.tick_timer().insert(TickTimer { scheduled_id: 0, scheduled_at: (ctx.timestamp + delay).into() })"),
	panicked("file read", "unsupported-on-this-platform-in-module", "`include_bytes!`",
		reducerOf(`let _ = std::fs::read("lib.rs").unwrap();`), "std::fs::read", "include_bytes!", ".unwrap()", ""),
}
