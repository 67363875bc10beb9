package check_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/test/nodetest"
)

// A metricsFunc stands in for the network, so that a fake clock can move.
type metricsFunc func() string

func (f metricsFunc) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	if r.URL.Path == "/v1/metrics" {
		answer.Body.WriteString(f())
	}
	return answer.Result(), nil
}

func statusWith(metrics metricsFunc) node.Status {
	probe, _ := node.NewProbe("http://127.0.0.1:3000")
	probe.Client.Transport = metrics
	return node.Status{Presence: node.Presence{State: node.Running}, Probe: probe, Answered: true}
}

func blamed(findings []check.Finding) (all []string) {
	for _, f := range findings {
		if f.OfActivity {
			all = append(all, strings.Join(strings.Fields(fmt.Sprintln(f.Slug[len("check-"):], f.Reducer, f.Table, f.Column)), " "))
		}
	}
	return all
}

// The readings are those of a 2.8.3 node, ten seconds apart.
func TestTopOnTheReadingsOfARealNode(t *testing.T) {
	for name, want := range map[string][2]string{
		"healthy":        {"", "No problem found. c2009fe537ef6b8e is 5 % busy: tick takes 2.3 ms a call."},
		"slow-reducer":   {"reducer-slow leaderboard", "is 50 % busy: leaderboard takes 49 ms a call."},
		"no-index-multi": {"subscription-unindexed item owner", "reads 100,100 rows of item"},
		"no-index":       {"subscription-unindexed", "reads 100,100 rows to send a few."},
		"memory":         {"memory-growing", "reaches its limit of 4 GiB in about 3 minutes."},
		"endless-loop":   {"database-frozen spin", "is frozen: spin does not return."},
		"wave-stopped":   {"schedule-stopped wave", "no longer calls wave."},
	} {
		synctest.Test(t, func(t *testing.T) {
			half := "a"
			p, err := check.Top(t.Context(), "", statusWith(func() (text string) {
				text, half = nodetest.RealMetrics(t, name+"."+half), "b"
				return text
			}), check.Options{}, "", 10*time.Second)
			if err != nil || strings.Join(blamed(p.Findings), ", ") != want[0] || !strings.Contains(p.Summary, want[1]) ||
				len(p.Databases) != 1 || p.Seconds > 11 {
				t.Errorf("%s: got %+v, %v", name, p, err)
			}
		})
	}
}

// A play is a game on a fake clock, in which something else happens from the second minute on.
type play struct {
	*nodetest.Game
	t    *testing.T
	shop *nodetest.Database
	// second counts from that change.
	second int
}

func (p *play) once(do func()) {
	if p.second == 0 {
		do()
	}
}

// withoutTick is a second in which only that reducer is missing.
func (p *play) withoutTick() {
	p.Wave(true, true)
	p.Call("buy", 2, time.Millisecond)
}

func (p *play) withoutWave() { p.Tick(20, time.Millisecond, 0) }

// held stops all transactions for half a minute, while a call waits.
func held(cause func(*play)) func(*play) {
	return func(p *play) {
		switch {
		case p.second == 0:
			cause(p)
			p.Wait(1)
		case p.second == 30:
			p.Wait(-1)
			fallthrough
		case p.second > 30:
			p.Play()
		}
	}
}

var plays = []struct {
	name   string
	second func(*play)
	// watched is all that follow finds. glance is what one check finds after 20 s.
	watched, glance string
}{
	{"healthy", (*play).Play, "", ""},
	{"idle, with its timers deleted by the module", func(p *play) {
		p.once(func() {
			p.Delete("tick_timer", "Reducer", 1)
			p.Delete("wave_timer", "Reducer", 1)
		})
	}, "", ""},
	{"a countdown ends", func(p *play) {
		p.once(func() { p.Wave(true, false) })
		p.withoutWave()
	}, "", ""},
	{"one-shot timers, of which the last fails", func(p *play) {
		if p.Play(); p.second < 10 {
			p.Insert("respawn_timer", "buy", 1, 0)
			p.Fire("respawn", 1, 0)
			p.Finish("respawn", 1, time.Millisecond, p.second < 9)
			p.Delete("respawn_timer", "Internal", 1)
		}
	}, "", ""},
	{"a hundred timers fire together each minute, and a publish comes between", func(p *play) {
		if p.Play(); p.second%60 == 0 {
			p.Fire("pay", 100, 0)
			p.Finish("pay", 100, time.Millisecond, true)
		} else if p.second == 182 {
			p.Begin("<update_database>", 1, 0)
		}
	}, "", ""},
	{"a countdown ends, and a later one-shot of its reducer fails", func(p *play) {
		switch p.withoutWave(); p.second {
		case 0:
			p.Wave(true, false)
		case 10:
			p.Insert("wave_timer", "buy", 1, 0)
		case 60:
			p.Wave(false, false)
		}
	}, "", ""},
	{"SQL empties a table, and later the module ends the tick", func(p *play) {
		if p.second == 0 {
			p.Insert("chat", "buy", 5, 0)
			p.Delete("chat", "Sql", 5)
		}
		if p.second < 19 {
			p.Play()
		} else if p.second == 19 {
			p.Delete("tick_timer", "Reducer", 1)
		}
	}, "", ""},
	{"a long migration", held(func(p *play) { p.Begin("<update_database>", 1, 0) }), "", ""},
	{"a long snapshot", held(func(p *play) {
		p.Begin("buy", 1, 0)
		nodetest.WriteFile(p.t, strings.TrimSuffix(p.shop.Snapshot().SnapshotPath(p.shop.Next-1), "snapshot_dir")+"lock", "")
	}), "", ""},
	{"a long init, with a large import", func(p *play) {
		if p.second == 19 {
			p.Finish("init", 1, 19*time.Second, true)
			p.Insert("item", "init", 1e6, 500)
		} else if p.second > 19 {
			p.Play()
		}
	}, "", ""},
	{"many quick calls", func(p *play) {
		p.Tick(20, time.Millisecond, 8*time.Millisecond)
		p.Wave(true, true)
		p.Call("buy", 6000, 100*time.Microsecond)
	}, "", ""},
	{"memory is taken once", func(p *play) {
		p.once(func() { p.Add("worker_wasm_memory_bytes", 500<<20) })
		p.Play()
	}, "", ""},
	{"a table grows for five minutes", func(p *play) {
		if p.Play(); p.second < 300 {
			p.Insert("item", "tick", 200, 400)
		}
	}, "", ""},
	{"a restart resets the counters", func(p *play) {
		p.once(func() { p.Game = p.shop.NewGame() })
		p.Play()
	}, "", ""},
	{"a client subscribes to a whole table", func(p *play) {
		p.Play()
		p.Add("num_txns_total", 2, "txn_type", "Subscribe")
		p.Add("num_rows_scanned_total", 1e5, "txn_type", "Subscribe")
		p.Add("num_bytes_sent_to_clients_total", 2e6, "txn_type", "Subscribe")
	}, "", ""},

	{"a call does not return", held(func(p *play) { p.Begin("spin", 1, 0) }), "database-frozen spin", "database-frozen spin"},
	{"the tick does not return, and nobody calls", func(p *play) { p.once(func() { p.Fire("tick", 1, 0) }) },
		"database-frozen tick", "database-frozen tick"},
	{"a JavaScript module does not return", func(p *play) { p.Add("worker_v8_request_queue_length", 1) },
		"database-frozen", "database-frozen"},
	{"a migration never ends", func(p *play) {
		p.once(func() { p.Begin("<update_database>", 1, 0) })
		p.Wait(1)
	}, "database-frozen", ""},
	{"the tick skips its turns", func(p *play) {
		p.Tick(3, 305*time.Millisecond, 0)
		p.Wave(true, true)
	}, "reducer-slow tick", "reducer-slow tick"},
	{"a call makes the tick wait", func(p *play) {
		p.Tick(16, 3*time.Millisecond, 15*time.Millisecond)
		p.Wave(true, true)
		p.Call("buy", 8, 50*time.Millisecond)
	}, "reducer-slow buy", "reducer-slow buy"},
	{"a timer that rearms itself fails", func(p *play) {
		p.once(func() { p.Wave(false, true) })
		p.withoutWave()
	}, "schedule-stopped wave", "schedule-stopped wave"},
	{"SQL deletes the tick's timer", func(p *play) {
		p.once(func() { p.Delete("tick_timer", "Sql", 1) })
		p.withoutTick()
	}, "schedule-stopped tick", "schedule-stopped tick"},
	{"a publish drops the tick's schedule", func(p *play) {
		p.once(func() {
			p.Begin("<update_database>", 1, 0)
			p.Add("num_rows_deleted_total", 1, "table_name", "st_scheduled", "txn_type", "Internal")
			p.Set("scheduled_function_delay_seconds_count", 0, "function", "tick")
		})
		p.withoutTick()
	}, "schedule-stopped tick", ""},
	{"a publish strands the timer that a call has just inserted", func(p *play) {
		p.once(func() { p.Begin("<update_database>", 1, 0) })
		p.withoutWave()
	}, "schedule-stopped wave", ""},
	{"a timer that rearms itself waits for longer", func(p *play) {
		if p.withoutWave(); p.second%300 == 299 {
			p.Wave(true, true)
		}
	}, "", ""},
	{"a scheduled procedure holds all schedules up", func(p *play) {
		p.once(func() { p.Add("scheduled_function_delay_seconds_count", 1, "function", "nap") })
		p.Call("buy", 2, time.Millisecond)
	}, "schedule-stopped tick, schedule-stopped wave", ""},
	{"a chain fails when other timers have fired as often", func(p *play) {
		p.once(func() {
			p.Wave(false, true)
			p.Insert("arrow_timer", "buy", 121, 0)
			p.Delete("arrow_timer", "Internal", 121)
		})
		p.withoutWave()
	}, "schedule-stopped wave", "schedule-stopped wave"},
	{"a table grows", func(p *play) {
		p.Play()
		p.Insert("item", "tick", 200, 400)
	}, "table-growing item", ""},
	{"the module leaks slowly", func(p *play) {
		p.Play()
		p.Add("worker_wasm_memory_bytes", 20e3)
	}, "memory-growing", ""},
	{"the module leaks fast", func(p *play) {
		p.Play()
		p.Add("worker_wasm_memory_bytes", 20e6)
	}, "memory-growing", "memory-growing"},
}

func TestFindingsOfActivity(t *testing.T) {
	for _, c := range plays {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				n := nodetest.New(t)
				p := &play{t: t, shop: n.Publish("shop").Write(5), second: -120}
				p.Game = p.shop.NewGame()
				began := time.Now()
				status := statusWith(func() string {
					for ; p.second+120 < int(time.Since(began).Seconds()); p.second++ {
						if p.second < 0 {
							p.Play()
						} else {
							c.second(p)
						}
					}
					return p.Text()
				})
				status.Started = began
				look := func(checker *check.Checker) []string {
					o, err := checker.Observe(t.Context(), status, check.Scope{Live: true})
					if err != nil {
						t.Fatal(err)
					}
					return blamed(o.Findings)
				}
				var glance, watched []string
				for follow, hasGlanced := check.NewChecker(n.Dir, check.Options{}), false; time.Since(began) < 21*time.Minute; {
					if !hasGlanced && p.second >= 15 {
						glance, hasGlanced = look(check.NewChecker(n.Dir, check.Options{})), true
					}
					watched = append(watched, look(follow)...)
					time.Sleep(8 * time.Second)
				}
				slices.Sort(watched)
				if got := strings.Join(slices.Compact(watched), ", "); got != c.watched {
					t.Errorf("follow finds %q, want %q", got, c.watched)
				}
				if got := strings.Join(glance, ", "); got != c.glance {
					t.Errorf("check finds %q, want %q", got, c.glance)
				}
			})
		})
	}
}

func TestTopSaysWhoWritesTheCommitlog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(nodetest.Epoch.Add(1000*time.Second + time.Millisecond)))
		n := nodetest.New(t)
		shop := n.Publish("shop").Write(500).Rotate().Write(500).Compress(0)
		game, readings := shop.NewGame(), 0
		p, err := check.Top(t.Context(), n.Dir, statusWith(func() string {
			if readings++; readings == 2 {
				shop.Write(3).Rotate().Write(20) // one a second, of which ten are in the window
			}
			game.Play()
			return game.Text()
		}), check.Options{}, "SHOP", 10*time.Second)
		if err != nil {
			t.Fatal(err)
		}
		var want int64
		for transaction := range uint64(10) {
			want += shop.Commit(1001 + transaction).Size
		}
		reducers := p.Databases[0].Reducers
		if buy := reducers[1]; buy.Name != "buy" || int64(*buy.CommitlogBytesPerSecond) != (want+5)/10 || *reducers[0].CommitlogBytesPerSecond != 0 {
			t.Errorf("got %+v with %v, want %d", reducers, *buy.CommitlogBytesPerSecond, want/10)
		}
	})
}

func TestTopGivesNoAllClearAcrossARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shop := nodetest.New(t).Publish("shop")
		games := []*nodetest.Game{shop.NewGame(), shop.NewGame()}
		games[0].Play()
		p, err := check.Top(t.Context(), "", statusWith(func() (text string) {
			text, games = games[0].Text(), games[1:]
			return text
		}), check.Options{}, "", time.Second)
		if err != nil || p.Summary != "Nothing could be measured." || len(p.Findings) > 0 {
			t.Errorf("got %+v, %v", p, err)
		}
	})
}

func TestTopOnWhatBeginsWithinItsWindow(t *testing.T) {
	for want, second := range map[string]func(g *nodetest.Game, second int){
		"is frozen: spin does not return.": func(g *nodetest.Game, second int) {
			if second < 2 {
				g.Play()
			} else if g.Wait(1); second == 2 {
				g.Begin("spin", 1, 0)
			}
		},
		"No problem found.": func(g *nodetest.Game, second int) {
			if g.Play(); second == 2 {
				g.Add("worker_wasm_memory_bytes", 200<<20)
			}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			game, began, played := nodetest.New(t).Publish("shop").NewGame(), time.Now(), 0
			p, err := check.Top(t.Context(), "", statusWith(func() string {
				for ; played <= int(time.Since(began).Seconds()); played++ {
					second(game, played)
				}
				return game.Text()
			}), check.Options{}, "", 20*time.Second)
			if err != nil || !strings.Contains(p.Summary, want) {
				t.Errorf("got %+v, %v; want %s", p, err, want)
			}
		})
	}
}
