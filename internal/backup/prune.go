package backup

import (
	"context"
	"slices"

	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// prune gives the lines that remove from the node what a start does not need, and a new backup holds.
// It reads the node's own files too, since a start depends on those and not on their copies.
func (r *Result) prune(ctx context.Context, b *check.Backup, o Options) error {
	if !b.Sound {
		r.note("Nothing may be pruned without a sound backup.")
		return nil
	}
	options := check.Options{Deep: true, NoRecoveries: true, Progress: o.Progress}
	now, err := check.Run(ctx, &node.Monitor{Dir: o.DataDir, NoProbe: true}, options)
	if err != nil {
		return err
	}
	s, bytes, isAny := check.NewScript(ctx, o.DataDir), int64(0), false
	s.Live = true
	s.Guard(`held=%s && [ -f "$held/../backup.json" ]`, s.Name(string(b.Data())))
	isHarm := func(f check.Finding) bool { return f.Severity == patterns.Critical || f.Slug == check.HistoryDamaged }
	for _, d := range now.Databases {
		held, replica := r.Copy.Database(d.Identity), node.Replica(d.Path)
		if held == nil || held.Replica != d.Replica || held.LastTransaction == nil || !now.Covers(d.Identity) ||
			slices.ContainsFunc(slices.Concat(now.About(d.Identity), r.Copy.About(d.Identity)), isHarm) {
			r.note("%s is not pruned, since it is damaged or has just been published.", d.Label())
			continue
		}
		// The segment that the backup ends in may have grown since, and so must stay.
		sound := slices.DeleteFunc(d.SoundSnapshots, func(s snapshot.Snapshot) bool { return s.Transaction > *held.LastTransaction })
		kept := sound[max(0, len(sound)-check.KeptSnapshots):]
		segments := segmentsOf(replica)
		if len(kept) < check.KeptSnapshots || len(sound) == len(kept) && len(check.Prunable(segments, kept[0])) == 0 {
			continue
		}
		for _, snapshot := range kept {
			s.Guard("[ -f %s ]", s.Name(snapshot.ManifestPath()))
		}
		first := segments[len(check.Prunable(segments, kept[0]))]
		s.Guard("[ -f %s ]", s.Name(first.Path))
		const remove = `for f in %s/0*; do n=${f##*/}; ` +
			`if [ "${n%%%%.*}" -lt %d ] && [ -e "$held/$f" ]; then rm -r "$f" || exit; fi; done`
		s.Do(remove, s.Name(replica.Snapshots()), kept[0].Transaction)
		s.Do(remove, s.Name(replica.Commitlog()), first.First)
		bytes, isAny = bytes+d.PrunableBytes, true
	}
	if !isAny {
		r.note("There is nothing to prune. A database keeps its %d newest sound snapshots, and its commitlog from the oldest of them on.",
			check.KeptSnapshots)
		return nil
	}
	r.note("These lines free about %s on the node, which may go on running. That history is then only in %s, "+
		"where later backups keep it.", text.Bytes(bytes), o.Dest)
	r.Commands, err = s.Lines("Run sidenote backup --prune again.")
	return err
}
