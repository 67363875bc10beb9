package backup

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/patterns"
)

// newCopier makes a copier into an existing folder, which must not fill the disk of a node's directory.
func newCopier(ctx context.Context, from node.Dir, folder string, spared node.Dir) *copier {
	c := &copier{ctx: ctx, from: from, isLive: from.Presence().State != node.Stopped, checked: map[string]bool{}}
	ofNode, nodeErr := os.Stat(string(spared))
	if ofCopy, err := os.Stat(folder); err == nil && nodeErr == nil && node.SameDisk(ofNode, ofCopy) &&
		spared.Presence().State != node.Stopped {
		c.guarded = string(spared)
	}
	return c
}

// A job makes one new data directory, synced and checked.
type job struct {
	*copier
	to node.Dir
	// earlier are the backups to link to, newest first. Unless trustsEarlier is set, their files are read again.
	earlier       []*check.Backup
	trustsEarlier bool
	// edit, if set, changes the copy before its check. It gives the only databases to check, or nil.
	edit     func() ([]string, error)
	progress check.Progress
}

// run tries again if a copy seems damaged. It may have caught a publish or a snapshot under way,
// or have been linked to a file that was damaged in the last backup.
func (j *job) run() (*check.Observation, error) {
	var twins []twin
	for _, b := range j.earlier[:min(len(j.earlier), 1)] {
		twins = append(twins, twin{path: string(b.Data()), isChecked: j.trusts(b)})
	}
	aside := string(j.to) + ".before"
	defer func() { _ = os.RemoveAll(aside) }() // it goes with its folder otherwise
	for tries := 1; ; tries++ {
		o, err := j.attempt(twins)
		if err != nil {
			return nil, err
		}
		mayHaveRaced := j.isLive && (o.Severity == patterns.Critical || o.Incomplete)
		if mayBeInherited := len(j.checked) > 0 && o.Severity > patterns.Info; tries == 3 || !mayHaveRaced && !mayBeInherited {
			return o, nil
		}
		if err := cmp.Or(os.RemoveAll(aside), os.Rename(string(j.to), aside)); err != nil {
			return nil, err
		}
		clear(j.checked)
		twins, j.trustsEarlier = []twin{{path: aside}}, false
		time.Sleep(time.Duration(tries) * time.Second)
	}
}

func (j *job) attempt(twins []twin) (o *check.Observation, err error) {
	total := sync.OnceValue(func() int64 {
		usage, _ := node.MeasureUsage(j.ctx, time.Time{}, string(j.from)) // the copying meets any error again
		return usage.Bytes
	})
	stop := j.progress(func() (int64, int64) { return j.written.Load() + j.linked.Load(), total() })
	options := check.Options{Deep: true, IsCopy: true, NoRecoveries: true, Checked: j.checked}
	if err = j.copyAll(twins); err == nil && j.edit != nil {
		options.Databases, err = j.edit()
	}
	if stop(); err != nil {
		return nil, err
	}
	options.Progress = func(position func() (int64, int64)) func() {
		return j.progress(func() (int64, int64) {
			read, _ := position()
			return read, j.written.Load()
		})
	}
	var syncing errgroup.Group // the disk writes while the check reads from memory
	syncing.Go(func() error { return syncTree(string(j.to)) })
	o, err = check.Run(j.ctx, &node.Monitor{Dir: j.to, NoProbe: true}, options)
	return o, cmp.Or(err, syncing.Wait())
}

func (j *job) copyAll(twins []twin) error {
	if _, err := j.entry(string(j.from), string(j.to), twins, 0); err != nil {
		return err
	}
	ids, err := j.to.ReplicaIDs()
	for i := 0; i < len(ids) && err == nil; i++ {
		if err = j.carryOver(j.to.Replica(ids[i])); err == nil && j.isLive {
			err = j.trim(j.to.Replica(ids[i]), j.from.Replica(ids[i]))
		}
	}
	return err
}

// trusts reports whether a backup's check found nothing that this one would have to find again.
func (j *job) trusts(b *check.Backup) bool { return j.trustsEarlier && b.Sound && b.Findings == nil }
