package check

import (
	"cmp"
	"slices"

	"sidenote/internal/node"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/text"
)

// judgeSpares looks at the snapshots, the first module and the write access that the next start does not need.
func (v *assessment) judgeSpares(s *start) {
	var worst *Finding
	others := 0
	for _, candidate := range slices.Backward(v.snapshots) {
		problem, path := v.spareProblem(candidate)
		switch {
		case problem == "" || candidate == s.obstacle.snapshot:
		case worst == nil:
			worst = v.find("check-snapshot-damaged", path, "Snapshot %d %s.", candidate.Transaction, problem)
		default:
			others++
		}
	}
	if others > 0 {
		worst.Detail += " " + text.Plural(others, "older one is", "older ones are") + " unusable too."
	}
	for _, c := range v.snapshots {
		if s.succeeds() && c.verified != nil && !c.Invalid && !c.Locked && c.Transaction < s.end && v.isOwnAndSound(c) &&
			c.Transaction >= s.segments[0].First {
			v.row.SoundSnapshots = append(v.row.SoundSnapshots, c.Snapshot)
		}
	}
	if s.obstacle.slug != noProgram {
		if problem := v.programProblem(v.Deep); problem != "" {
			v.find(ProgramDamaged, v.dir.Program(v.database.Program), "The file of its first module %s.", problem)
		}
	}
	for _, folder := range []string{v.path.Commitlog(), v.path.Snapshots(), v.path.ModuleLogs()} {
		if v.user.Denied(folder, node.Write) {
			v.find(WriteDenied, folder, "%s", v.denial(folder))
			break
		}
	}
}

// spareProblem says what is wrong with a snapshot that the start has read. With --deep it reads the others too.
func (v *assessment) spareProblem(s *storedSnapshot) (problem, path string) {
	switch {
	case !s.Invalid && v.isLeftLocked(s):
		return "was left locked, so the node passes over it", s.Path
	case s.Invalid, s.Locked, s.verified == nil && !v.isDeep(s.Path):
		return "", ""
	}
	result := v.verify(s)
	if result.State == snapshot.Unfinished && v.writing {
		return "", ""
	}
	return snapshotProblems[result.State], cmp.Or(result.Path, s.Path)
}
