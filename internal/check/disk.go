package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/controldb"
	"sidenote/internal/text"
)

const (
	day = 24 * time.Hour
	// Growth is the average over growthWindow.
	growthWindow = 7 * day
	soon         = 14 * day
)

// checkDisk measures every database, since the forecast takes in all of them.
func (c *round) checkDisk(chosen []controldb.Database) {
	all := slices.DeleteFunc(slices.Clone(c.control.Databases), func(d controldb.Database) bool {
		return d.Replica == ""
	})
	usages, failures := make([]Usage, len(all)), make([]error, len(all))
	inParallel(len(all), func(i int) { usages[i], failures[i] = c.measure(c.dir.Replica(all[i].Replica)) })
	logs, err := node.MeasureUsage(c.ctx, c.dir.Logs(), c.now.Add(-growthWindow))
	if err != nil {
		c.skip("The size of the node's logs: %v.", err)
	}
	growth := perDay(logs.Recent, c.now, c.dir.LogStart())
	c.usage = make(map[string]Usage, len(all))
	for i, database := range all {
		c.usage[database.Replica], growth = usages[i], growth+usages[i].BytesPerDay
		if failures[i] != nil && (len(chosen) != 1 || chosen[0].Identity == database.Identity) {
			c.skip("The size of %s: %v.", database.Label(), failures[i])
		}
	}
	if c.status.Space.Total == 0 {
		c.skip("The free space, which could not be measured.")
		return
	}
	c.judgeDisk(c.status.Space, logs.Bytes, growth)
}

func (c *round) judgeDisk(disk node.Space, logBytes, growth int64) {
	report := &Disk{Space: disk, LogBytes: logBytes, BytesPerDay: growth}
	c.part.Node.Disk = report
	detail := fmt.Sprintf("%s of %s are free.", text.Bytes(disk.Free), text.Bytes(disk.Total))
	if days := float64(disk.Free) / float64(growth); growth > 0 && days < 3650 {
		report.FullAt = c.now.Add(time.Duration(days * float64(day))).UTC().Truncate(time.Second)
		detail += fmt.Sprintf(" At %s a day, it is full on %s.", text.Bytes(growth),
			report.FullAt.Format(time.DateOnly))
	}
	switch {
	case disk.OutOfInodes:
		c.find("check-disk-full", string(c.dir), "It has no inode left for a new file.")
	case disk.Full():
		c.find("check-disk-full", string(c.dir), "%s", detail)
	case disk.Low(), !report.FullAt.IsZero() && report.FullAt.Sub(c.now) < soon:
		c.find("check-disk-filling", string(c.dir), "%s", detail)
	}
}

// perDay counts less than a day as a whole one, so that a first import is not taken for the daily rate.
func perDay(bytes int64, now, since time.Time) int64 {
	if since.IsZero() {
		return 0
	}
	return int64(float64(bytes) * float64(day) / float64(max(now.Sub(since), day)))
}

func (c *round) measure(replica node.Replica) (Usage, error) {
	since := c.now.Add(-growthWindow)
	log, logErr := node.MeasureUsage(c.ctx, replica.Commitlog(), since)
	snapshots, snapshotsErr := node.MeasureUsage(c.ctx, replica.Snapshots(), since)
	moduleLogs, moduleLogsErr := node.MeasureUsage(c.ctx, replica.ModuleLogs(), since)
	usage := Usage{
		Bytes:          log.Bytes + snapshots.Bytes + moduleLogs.Bytes,
		CommitlogBytes: log.Bytes, SnapshotBytes: snapshots.Bytes, LogBytes: moduleLogs.Bytes,
	}
	if err := cmp.Or(logErr, snapshotsErr, moduleLogsErr); err != nil {
		return usage, err
	}
	// The commits' times count, since a copy's files all seem new.
	if written, from := writtenSince(c.ctx, replica, since); written > 0 {
		usage.BytesPerDay = perDay(written+snapshots.Recent+moduleLogs.Recent, c.now, from)
	}
	return usage, nil
}

// writtenSince gives the bytes of commitlog that came after a time, and when they began.
// What it cannot read, it leaves out.
func writtenSince(ctx context.Context, replica node.Replica, since time.Time) (bytes int64, from time.Time) {
	listing, _ := commitlog.List(replica.Commitlog())
	for _, s := range slices.Backward(listing.Segments) {
		file, err := s.Open(ctx, commitlog.Edit{})
		if err != nil {
			break
		}
		first := file.TimeAt(commitlog.HeaderSize)
		older := !first.IsZero() && first.Before(since)
		if older {
			index, _ := s.ReadIndex()
			i := sort.Search(len(index), func(i int) bool { return !file.TimeAt(index[i].Position).Before(since) })
			if i < len(index) && index[i].Position < file.Size {
				bytes += int64(float64(s.Size) * (1 - float64(index[i].Position)/float64(file.Size)))
			}
			from = since
		} else if !first.IsZero() {
			bytes, from = bytes+s.Size, first
		}
		if file.Close() != nil || older {
			break
		}
	}
	return bytes, from
}
