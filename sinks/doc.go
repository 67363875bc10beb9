// Package sinks delivers a pipeline's events to people and to other programs.
//
// Start with [NewWriter], which writes events to any io.Writer in a [Format]:
// [JSON] for programs, or [Pretty] for people.
//
//	err := pipeline.Run(ctx, sinks.NewWriter(os.Stdout, sinks.JSON()), source)
//
// [Journal] writes to journald, and [Tee] joins several sinks into one. The packages
// metrics, otlp, webhook and report hold the sinks that need more than a file.
//
// Text from a log stays text in every format: no control character of it reaches
// a terminal. [Terminal] gives other output for people the same layout and guarantee.
package sinks
