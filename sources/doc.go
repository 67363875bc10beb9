// Package sources reads logs from files, pipes and journald, and hands their bytes to a pipeline.
//
// Each source is an [annotator.Source]: make one, and give it to [annotator.Pipeline.Run].
//
//   - [NewSaved] reads files, folders, stdin and a journal once, to their ends. Start here.
//   - [NewFiles] follows files and a node's data directory through rotations.
//   - [NewLiveJournal] follows a journal.
//
// Followed files and journals keep their positions between runs in a [State], from [OpenState].
//
// # What is promised
//
// A source tells the pipeline which node wrote each stream, and on which channel.
// The lines of one log come in order, rotated files first. A position is saved
// only after the sink has durably taken all before it, so a crash repeats events
// and loses none. Where a source knows that lines may be lost, it emits a gap event.
// docs/reference/follow.md lists the losses that cannot be noticed.
//
// # Where to change what
//
// folder.go finds the files of a replay, and discover.go the files to follow. follower.go is the loop that polls the
// files, resume.go keeps their positions, and prune.go drops old positions. Below internal/, rotation knows the names
// of rotated files, and logfile reads one log through its rotations.
package sources
