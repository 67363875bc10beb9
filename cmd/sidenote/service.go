package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// notify tells systemd how the service is, if systemd started it.
func notify(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		warnf("warning: cannot notify systemd: %v", err)
	}
}

// catchHangups must be called early, since an uncaught SIGHUP ends the process.
func catchHangups() <-chan os.Signal {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	return hangups
}

// attend announces that the service is ready and looks after it until ctx is
// done: it reloads on a hangup, and feeds systemd's watchdog while alive agrees.
func attend(ctx context.Context, hangups <-chan os.Signal, reload func(), alive func(within time.Duration) bool) {
	notify(daemon.SdNotifyReady)
	if limit, err := daemon.SdWatchdogEnabled(false); err != nil {
		warnf("warning: systemd's watchdog: %v", err)
	} else if limit > 0 {
		go feedWatchdog(ctx, limit, alive)
	}
	for {
		select {
		case <-hangups:
			notify(daemon.SdNotifyReloading + "\n" + daemon.SdNotifyMonotonicUsec())
			reload()
			notify(daemon.SdNotifyReady)
		case <-ctx.Done():
			notify(daemon.SdNotifyStopping)
			return
		}
	}
}

func feedWatchdog(ctx context.Context, limit time.Duration, alive func(within time.Duration) bool) {
	for tick := time.Tick(limit / 4); ; {
		if alive(limit) {
			notify(daemon.SdNotifyWatchdog)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}
