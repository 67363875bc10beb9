//go:build unix

package realnode

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

// game has a timer for `tick`, 50,000 items, and room for the code under trial: ITEM_INDEX, TICK and SPIN.
const game = `
use spacetimedb::ScheduleAt;
use std::{hint::black_box, sync::Mutex, time::Duration};

#[table(accessor = item, public)]
pub struct Item { #[primary_key] id: u64, ITEM_INDEX owner: u32 }
#[table(accessor = trail)]
pub struct Trail { #[primary_key] #[auto_inc] id: u64, text: String }
#[table(accessor = tick_timer, scheduled(tick))]
pub struct TickTimer { #[primary_key] #[auto_inc] scheduled_id: u64, scheduled_at: ScheduleAt }
static KEPT: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

fn arm_once(ctx: &ReducerContext) {
    ctx.db.tick_timer().insert(TickTimer { scheduled_id: 0, scheduled_at: (ctx.timestamp + Duration::from_millis(50)).into() });
}
#[reducer]
pub fn seed(ctx: &ReducerContext) { for id in 0..50_000 { ctx.db.item().insert(Item { id, owner: id as u32 % 5000 }); } }
#[reducer]
pub fn arm(ctx: &ReducerContext) { arm_once(ctx) }
#[reducer]
pub fn tick(ctx: &ReducerContext, _timer: TickTimer) { TICK; arm_once(ctx) }
// A division takes much time for little energy, so the node does not end the loop before it is seen.
#[reducer]
pub fn spin(_ctx: &ReducerContext) { let mut turns = 0u64; while SPIN { turns = u64::MAX / black_box(u64::MAX / (turns + 1)); } }
`

const index = "#[index(btree)]"

// A variant fills in the game's code.
type variant struct{ itemIndex, tick, spin string }

func (v variant) publish(s *site) {
	s.writeModule(strings.NewReplacer("ITEM_INDEX", v.itemIndex, "TICK", v.tick, "SPIN", v.spin+" turns < 9").Replace(game))
	s.sh("cd spacetimedb; cargo build --quiet --release --target wasm32-unknown-unknown")
	module, err := os.ReadFile(s.cargoTarget + "/wasm32-unknown-unknown/release/trial.wasm")
	must(s.T, err)
	s.demand(http.MethodPut, databasePath, string(module), nil)
}

func (s *site) callGame(reducer string) {
	s.demand(http.MethodPost, databasePath+"/call/"+reducer, "[]", nil)
}

// inGame is a fix that publishes mended code. While `top` measures, meanwhile runs too.
func inGame(slug, says string, wrong, right variant, meanwhile func(*site)) fix {
	return fix{
		name: slug, slug: slug, says: []string{says},
		follow: func(s *site) {
			right.publish(s)
			if slug == "check-reducer-slow" { // the publish is likely to come during a call, whose timer the node then overlooks
				s.stop()
				s.start()
				s.rows() // which opens the database
			}
		},
		provoke: func(s *site) {
			s.installProject()
			wrong.publish(s)
			s.callGame("seed")
			s.callGame("arm")
			time.Sleep(2 * time.Second)
		},
		symptom: func(s *site) string {
			if meanwhile != nil {
				meanwhile(s)
			}
			var profile struct{ Findings []checkFinding }
			output := s.sh("sidenote top data --for 6s")
			must(s.T, json.Unmarshal([]byte(output), &profile))
			if s.Log(output); slices.ContainsFunc(profile.Findings, func(f checkFinding) bool { return f.Slug == slug }) {
				return slug
			} else if !strings.Contains(output, `{"name":"tick",`) {
				return "tick does not run"
			}
			return ""
		},
	}
}

const addToTrail = `for _ in 0..30 { let id = ctx.db.trail().insert(Trail { id: 0, text: "x".repeat(500) }).id; black_box(id);`

var activityFixes = []fix{
	inGame("check-database-frozen", "Give the loop in that reducer an end, and publish", variant{spin: "true ||"}, variant{},
		func(s *site) {
			go s.ask(http.MethodPost, databasePath+"/call/spin", "[]")
			time.Sleep(time.Second)
		}),
	inGame("check-reducer-slow", "give the column `#[index(btree)]` and look the rows up with `filter`",
		variant{tick: "for owner in 0..20 { black_box(ctx.db.item().iter().filter(|item| item.owner == owner).count()); }"},
		variant{itemIndex: index, tick: "for owner in 0..20u32 { black_box(ctx.db.item().owner().filter(owner).count()); }"}, nil),
	inGame("check-subscription-unindexed", "Give that column an index", variant{}, variant{itemIndex: index}, subscribeSoon),
	inGame("check-table-growing", "such as the oldest ones each time that the reducer inserts",
		variant{tick: addToTrail + "}"}, variant{tick: addToTrail + "ctx.db.trail().id().delete(id.saturating_sub(100)); }"}, nil),
	inGame("check-memory-growing", "bound it", variant{tick: "KEPT.lock().unwrap().push(vec![1; 1 << 20])"},
		variant{tick: "let mut kept = KEPT.lock().unwrap(); kept.truncate(3); kept.push(vec![1; 1 << 20])"}, nil),
	stoppedByAPanic(),
}

func stoppedByAPanic() fix {
	f := inGame("check-schedule-stopped", "insert its timer again",
		variant{tick: "let mut kept = KEPT.lock().unwrap(); kept.push(vec![]); assert!(kept.len() < 10)"}, variant{}, nil)
	f.follow = func(s *site) {
		variant{}.publish(s)
		if f.symptom(s) != f.slug {
			s.Fatal("the publish alone has ended the finding")
		}
		s.callGame("arm")
	}
	return f
}

// subscribeSoon filters the items by their owner, in the node's JSON protocol over a WebSocket.
func subscribeSoon(s *site) {
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, "http://"+s.addr+databasePath+"/subscribe", nil)
	must(s.T, err)
	request.Header = http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Version": {"13"},
		"Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="}, "Sec-Websocket-Protocol": {"v1.json.spacetimedb"},
	}
	response, err := http.DefaultClient.Do(request)
	must(s.T, err)
	const message = `{"SubscribeMulti":{"query_strings":["SELECT * FROM item WHERE owner = 7"],"request_id":1,"query_id":{"id":1}}}`
	time.AfterFunc(2*time.Second, func() {
		const textFrame, masked = 0x81, 0x80
		_, _ = response.Body.(io.Writer).Write(append([]byte{textFrame, masked | byte(len(message)), 0, 0, 0, 0}, message...))
		time.Sleep(2 * time.Second)
		_ = response.Body.Close()
	})
}
