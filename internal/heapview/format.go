package heapview

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// View is a profile to show, alone or against a baseline.
type View struct {
	Profile, Baseline *Profile
	Top               int // how many bands a table or picture names
}

// A Format writes a view.
type Format func(View, io.Writer) error

// FormatFor chooses a format by the extension of path, or the summary for an
// empty path. It needs no profile, so a mistake is caught before a long read.
func FormatFor(path string, comparing bool) (Format, error) {
	if path == "" {
		return tabular(func(t table, v View, w io.Writer) error { return t.WriteSummary(w, v.Top) }), nil
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".svg":
		return picture((*Chart).WriteSVG), nil
	case ".png":
		return picture((*Chart).WritePNG), nil
	case ".pdf":
		return picture((*Chart).WritePDF), nil
	case ".eps":
		return picture(func(c *Chart, w io.Writer) error {
			return c.WritePostScript(w, Page{EPSWidth: pageWidth, BigTitle: true})
		}), nil
	case ".html", ".htm":
		return View.writeHTML, nil
	case ".json":
		return tabular(func(t table, _ View, w io.Writer) error { return t.WriteJSON(w) }), nil
	case ".csv":
		return tabular(func(t table, _ View, w io.Writer) error { return t.WriteCSV(w) }), nil
	case ".hp":
		if comparing {
			return nil, errors.New("a .hp file holds one profile; write a comparison as .html, .svg, .png, .pdf, .eps, .json or .csv")
		}
		return func(v View, w io.Writer) error { return v.Profile.WriteHP(w) }, nil
	}
	return nil, fmt.Errorf("cannot tell the format of %q: end it in .html, .svg, .png, .pdf, .eps, .json, .csv or .hp", path)
}

// table is what a profile and a comparison can both write.
type table interface {
	WriteSummary(w io.Writer, top int) error
	WriteJSON(io.Writer) error
	WriteCSV(io.Writer) error
}

func tabular(write func(table, View, io.Writer) error) Format {
	return func(v View, w io.Writer) error {
		if v.Baseline == nil {
			return write(v.Profile, v, w)
		}
		c, err := Compare(v.Baseline, v.Profile)
		if err != nil {
			return err
		}
		return write(c, v, w)
	}
}

// mostLayers bounds a picture's memory, and is already more than a key can show.
const mostLayers = 200

func picture(write func(*Chart, io.Writer) error) Format {
	return func(v View, w io.Writer) error {
		profiles, err := v.panels()
		if err != nil {
			return err
		}
		return write(NewChart(Layers(largest(profiles), min(v.Top, mostLayers)), profiles...), w)
	}
}

func (v View) panels() ([]*Profile, error) {
	if v.Baseline == nil {
		return []*Profile{v.Profile}, nil
	}
	c, err := Compare(v.Baseline, v.Profile)
	return []*Profile{c.Before, c.After}, err
}
