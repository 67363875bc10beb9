package health

import (
	"context"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"sidenote/internal/retry"
)

// ReportToSystemd announces that the service is ready, and feeds systemd's watchdog
// until ctx is done. progressed tells whether the sources have run within a time.
// Without systemd it does nothing.
func (m *Monitor) ReportToSystemd(ctx context.Context, progressed func(within time.Duration) bool) {
	m.notify(daemon.SdNotifyReady)
	context.AfterFunc(ctx, func() { m.notify(daemon.SdNotifyStopping) })
	limit, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		m.warnf("warning: systemd's watchdog: %v", err)
	}
	go func() {
		for running := limit > 0; running; running = retry.Sleep(ctx, limit/4) {
			// Waiting for a sink is no hang, and a restart would not help.
			if m.Blocked() > 0 || progressed(limit) {
				m.notify(daemon.SdNotifyWatchdog)
			}
		}
	}()
}

// Reloading runs reload, and tells systemd when it begins and ends.
func (m *Monitor) Reloading(reload func()) {
	m.notify(daemon.SdNotifyReloading + "\n" + daemon.SdNotifyMonotonicUsec())
	reload()
	m.notify(daemon.SdNotifyReady)
}

func (m *Monitor) notify(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		m.warnf("warning: cannot notify systemd: %v", err)
	}
}
