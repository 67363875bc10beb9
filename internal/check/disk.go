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
	"sidenote/internal/node/snapshot"
	"sidenote/internal/text"
)

const (
	day = 24 * time.Hour
	// Growth is the average over growthWindow.
	growthWindow = 7 * day
	// Growth that was seen for less than steadyTime may be a first import, and gives no warning.
	steadyTime = 10 * time.Minute
	// A folder with more than maxFiles is estimated.
	maxFiles = 1500
	soon     = 14 * day
)

// checkDisk measures every database, since the forecast takes in all of them.
func (c *round) checkDisk(chosen []controldb.Database) {
	all := slices.DeleteFunc(slices.Clone(c.control.Databases), func(d controldb.Database) bool {
		return d.Replica == ""
	})
	usages, failures := make([]Usage, len(all)), make([]error, len(all))
	inParallel(len(all), func(i int) { usages[i], failures[i] = c.measure(c.dir.Replica(all[i].Replica)) })
	logs, err := node.MeasureUsage(c.ctx, c.now.Add(-growthWindow), c.dir.Logs())
	if err != nil {
		c.skip("The size of the node's logs could not be measured: %v.", err)
	}
	var ofLogs Usage
	c.setGrowth(&ofLogs, logs.Recent, c.dir.LogStart(), logs.LastWrite)
	c.usage = make(map[string]Usage, len(all))
	for i, database := range all {
		c.usage[database.Replica] = usages[i]
		if failures[i] != nil && (len(chosen) != 1 || chosen[0].Identity == database.Identity) {
			c.skip("The size of %s could not be measured: %v.", database.Label(), failures[i])
		}
	}
	if c.status.Space.Total == 0 {
		c.skip("The free space could not be measured.")
		return
	}
	c.judgeDisk(c.status.Space, logs.Bytes, append(usages, ofLogs))
}

func (c *round) judgeDisk(disk node.Space, logBytes int64, parts []Usage) {
	var growth int64
	for _, part := range parts {
		growth += part.BytesPerDay
	}
	span := slices.MaxFunc(parts, func(a, b Usage) int { return cmp.Compare(a.BytesPerDay, b.BytesPerDay) }).growthSpan
	report := &Disk{Space: disk, LogBytes: logBytes, BytesPerDay: growth, GrowthSeconds: int64(span.Seconds())}
	c.part.Node.Disk = report
	detail := fmt.Sprintf("%s of %s are free.", text.Bytes(disk.Free), text.Bytes(disk.Total))
	if days := float64(disk.Free) / float64(growth); growth > 0 && days < 3650 {
		report.FullAt = c.now.Add(time.Duration(days * float64(day))).UTC().Truncate(time.Second)
		detail += fmt.Sprintf(" It has grown by %s.", report.Growth())
	}
	switch {
	case disk.OutOfInodes:
		c.find("check-disk-full", string(c.dir), "It has no inode left for a new file.")
	case disk.Full():
		c.find("check-disk-full", string(c.dir), "%s", detail)
	case disk.Low(), !report.FullAt.IsZero() && report.FullAt.Sub(c.now) < soon && span >= steadyTime:
		c.find("check-disk-filling", string(c.dir), "%s", detail)
	}
}

// Growth gives the rate, the time over which it was seen, and where it leads.
func (d *Disk) Growth() string {
	span := time.Duration(d.GrowthSeconds) * time.Second
	words := text.Bytes(d.BytesPerDay) + " a day, measured over " + text.Duration(span)
	if !d.FullAt.IsZero() {
		words += ", and so is full on " + d.FullAt.Format(time.DateOnly)
	}
	return words
}

// setGrowth leaves out the time since a node stopped. It takes less than a minute for a whole one.
func (c *round) setGrowth(usage *Usage, bytes int64, since, lastWrite time.Time) {
	until := c.now
	if c.status.State == node.Stopped && lastWrite.Before(until) {
		until = lastWrite
	}
	if bytes > 0 && !since.IsZero() {
		usage.growthSpan = max(until.Sub(since), time.Minute)
		usage.BytesPerDay = int64(float64(bytes) * float64(day) / float64(usage.growthSpan))
	}
}

func (c *round) measure(replica node.Replica) (Usage, error) {
	since := c.now.Add(-growthWindow)
	listing, _ := commitlog.List(replica.Commitlog()) // the measure of the folder meets any error again
	log, logEstimated, logErr := c.measureLog(replica, listing.Segments)
	all, _ := snapshot.List(replica.Snapshots()) // the measure of the whole folder meets any error again
	snapshots, kept, snapshotsEstimated, snapshotsErr := c.measureSnapshots(replica, all, since)
	moduleLogs, moduleLogsErr := node.MeasureUsage(c.ctx, since, replica.ModuleLogs())
	writes := []time.Time{log.LastWrite, snapshots.LastWrite, moduleLogs.LastWrite}
	usage := Usage{
		Bytes: log.Bytes + snapshots.Bytes + moduleLogs.Bytes, Estimated: logEstimated || snapshotsEstimated,
		CommitlogBytes: log.Bytes, SnapshotBytes: snapshots.Bytes, LogBytes: moduleLogs.Bytes,
		lastWrite: slices.MaxFunc(writes, time.Time.Compare),
	}
	if all = slices.DeleteFunc(all, func(s snapshot.Snapshot) bool { return s.Invalid || s.Locked }); len(all) >= KeptSnapshots {
		usage.PrunableBytes = max(0, snapshots.Bytes-kept)
		for _, s := range Prunable(listing.Segments, all[len(all)-KeptSnapshots]) {
			usage.PrunableBytes += s.Size
		}
	}
	if err := cmp.Or(logErr, snapshotsErr, moduleLogsErr); err != nil {
		return usage, err
	}
	// The commits' times count, since a copy's files all seem new.
	if written, from := writtenSince(c.ctx, listing.Segments, since); written > 0 {
		c.setGrowth(&usage, written+snapshots.Recent+moduleLogs.Recent, from, log.LastWrite)
	}
	return usage, nil
}

// measureLog goes by the segments' lengths if there are many and the check is not deep, and allows for small indexes.
func (c *round) measureLog(r node.Replica, all []commitlog.Segment) (usage node.Usage, estimated bool, err error) {
	const block = 4096
	if c.Deep || 2*len(all) <= maxFiles {
		usage, err = node.MeasureUsage(c.ctx, c.now, r.Commitlog())
		return usage, false, err
	}
	for _, s := range all {
		usage.Bytes, usage.LastWrite = usage.Bytes+(s.Size/block+2)*block, s.Modified
	}
	return usage, true, nil
}

// measureSnapshots takes evenly spaced snapshots for all older ones, if those are many and the check is not deep.
// It also gives the size of those that pruning keeps.
func (c *round) measureSnapshots(
	replica node.Replica, all []snapshot.Snapshot, since time.Time,
) (total node.Usage, kept int64, estimated bool, err error) {
	if len(all) >= KeptSnapshots && !c.Deep {
		total, err = node.MeasureUsage(c.ctx, since, all[len(all)-1].Path)
	}
	older, samples := len(all)-1, max(1, maxFiles/max(total.Files, 1)-1)
	if samples >= older || total.Files == 0 {
		if total, err = node.MeasureUsage(c.ctx, since, replica.Snapshots()); err != nil || len(all) <= KeptSnapshots {
			return total, total.Bytes, false, err
		}
		var newest []string
		for _, s := range all[len(all)-KeptSnapshots:] {
			newest = append(newest, s.Path)
		}
		together, err := node.MeasureUsage(c.ctx, since, newest...) // since they share files
		return total, together.Bytes, false, err
	}
	kept = total.Bytes + (KeptSnapshots-1)*total.Share
	total.Bytes, total.Recent = total.Share, 0
	for i := 0; i < samples && err == nil; i++ {
		var sample node.Usage
		sample, err = node.MeasureUsage(c.ctx, since, all[(2*i+1)*older/(2*samples)].Path)
		total.Bytes += sample.Share * int64(older) / int64(samples)
	}
	old := sort.Search(len(all), func(i int) bool { return all[i].Written().After(since) })
	total.Recent = total.Bytes / int64(len(all)) * int64(len(all)-old)
	return total, kept, true, err
}

// writtenSince gives the bytes of commitlog that came after a time, and when they began.
// What it cannot read, it takes for new.
func writtenSince(ctx context.Context, segments []commitlog.Segment, since time.Time) (bytes int64, from time.Time) {
	isOld := func(s commitlog.Segment) (old bool) {
		file, err := s.Open(ctx, commitlog.Edit{})
		if err != nil {
			return false
		}
		defer func() { _ = file.Close() }() // it was only read
		first := file.TimeAt(commitlog.HeaderSize, 0)
		if first.IsZero() || !first.Before(since) {
			from = cmp.Or(first, from)
			return false
		}
		index, _ := s.ReadIndex()
		i := sort.Search(len(index), func(i int) bool { return !file.TimeAt(index[i].Position, 0).Before(since) })
		if bytes = 0; i < len(index) && index[i].Position < file.Size {
			bytes = int64(float64(s.Size) * (1 - float64(index[i].Position)/float64(file.Size)))
		}
		return true
	}
	// The search ends between the last old segment and the first new one, so those two have set bytes and from.
	old := sort.Search(len(segments), func(i int) bool { return !isOld(segments[i]) })
	for _, s := range segments[old:] {
		bytes += s.Size
	}
	if old > 0 {
		from = since
	}
	return bytes, from
}
