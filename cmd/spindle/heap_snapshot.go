package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spindle-rts/spindle/internal/retain"
	"github.com/spindle-rts/spindle/internal/rts/heapgraph"
)

const snapshotExtension = ".snapshot"

// isSnapshot reads only a regular file, since anything else could not be read again.
func isSnapshot(path string) bool {
	if strings.EqualFold(filepath.Ext(path), snapshotExtension) {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(heapgraph.Magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == heapgraph.Magic
}

// stoppable ends a long read when the user asks.
type stoppable struct {
	ctx  context.Context
	file *os.File
}

func (s stoppable) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.file.ReadAt(p, offset)
}

func analyseSnapshot(ctx context.Context, path string) (*retain.Analysis, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: a snapshot must be a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := heapgraph.Open(stoppable{ctx, file}, info.Size())
	var analysis *retain.Analysis
	if err == nil {
		analysis, err = retain.Analyse(r)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return analysis, nil
}

func (o heapOptions) runOnSnapshot(ctx context.Context, file string) error {
	switch {
	case o.baseline != "" && isSnapshot(o.baseline) != isSnapshot(file):
		return errors.New("a snapshot can be compared only with a snapshot")
	case o.output != "" && (o.baseline != "" || !strings.EqualFold(filepath.Ext(o.output), ".json")):
		return errors.New("for a snapshot, -o takes a name that ends in .json, and not with --compare")
	}
	if err := spareInputs(o.output, file); err != nil {
		return err
	}
	analysis, err := analyseSnapshot(ctx, file)
	switch {
	case err != nil:
		return err
	case o.output != "":
		return writeView(ctx, o.output, func(w io.Writer) error { return json.NewEncoder(w).Encode(analysis) })
	case o.baseline == "":
		_, err = fmt.Print(analysis.Text(o.top))
		return err
	}
	before, err := analyseSnapshot(ctx, o.baseline)
	if err == nil {
		_, err = fmt.Print(analysis.Compare(before, o.top))
	}
	return err
}
