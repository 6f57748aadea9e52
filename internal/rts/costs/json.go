package costs

import (
	"encoding/json"

	"github.com/spindle-rts/spindle/internal/rts/abi"
)

type jsonCentre struct {
	ID     int    `json:"id"`
	Label  string `json:"label"`
	Module string `json:"module"`
	Source string `json:"src_loc"`
	IsCAF  bool   `json:"is_caf"`
}

type jsonStack struct {
	ID       int         `json:"id"` // of its cost centre
	Entries  uint64      `json:"entries"`
	Bytes    uint64      `json:"alloc"`
	Ticks    uint64      `json:"ticks"`
	Children []jsonStack `json:"children"`
}

func (n *node) json() jsonStack {
	s := jsonStack{n.Centre.ID, n.Entries, n.own.bytes, n.own.ticks, []jsonStack{}}
	for _, child := range n.children {
		s.Children = append(s.Children, child.json())
	}
	return s
}

// JSON is the report of -pj.
func JSON(r Run) []byte {
	root := gather(abi.MainCosts.Stack(), true)
	var centres []jsonCentre
	for c := r.Centres; c != nil; c = c.Next {
		centres = append(centres, jsonCentre{c.ID, c.Label.CString(), c.Module.CString(), c.Source.CString(), c.IsCAF != 0})
	}
	// Nothing in it can fail to be encoded.
	text, _ := json.Marshal(struct {
		Program      string       `json:"program"`
		Arguments    []string     `json:"arguments"`
		Options      []string     `json:"rts_arguments"`
		End          string       `json:"end_time"`
		Capabilities int          `json:"initial_capabilities"`
		Seconds      float64      `json:"total_time"`
		Ticks        uint64       `json:"total_ticks"`
		Tick         int64        `json:"tick_interval"`
		Bytes        uint64       `json:"total_alloc"`
		Centres      []jsonCentre `json:"cost_centres"`
		Profile      jsonStack    `json:"profile"`
	}{
		r.Program, r.Arguments, r.Options, r.End.Format(dateFormat), r.Capabilities, r.seconds(root.inherited.ticks),
		root.inherited.ticks, r.Tick.Microseconds(), root.inherited.bytes, centres, root.json(),
	})
	return append(text, '\n')
}
