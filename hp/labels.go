package hp

// labelTable numbers labels in the order of their first appearance.
type labelTable struct {
	names []string
	ids   map[string]int
	bytes int
	slots []int // where each label last stood in a sample's entries

	// Samples list their bands in much the same order, so trying the label that
	// followed last time saves most of the hashing.
	follower []int
	previous int
}

// intern returns the label's number, or false if the table is full.
func (t *labelTable) intern(label []byte) (int, bool) {
	if len(t.names) == 0 {
		t.ids = map[string]int{}
	} else if guess := t.follower[t.previous]; t.names[guess] == string(label) {
		t.previous = guess
		return guess, true
	}
	id, known := t.ids[string(label)]
	if !known {
		if len(t.names) == MaxLabels || t.bytes+len(label) > MaxLabelBytes {
			return 0, false
		}
		id = len(t.names)
		name := string(label)
		t.ids[name] = id
		t.bytes += len(name)
		t.names, t.slots, t.follower = append(t.names, name), append(t.slots, 0), append(t.follower, 0)
	}
	t.follower[t.previous], t.previous = id, id
	return id, true
}
