package retain

import (
	"bytes"
	_ "embed"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle-rts/spindle/internal/rts/heapgraph"
)

// heap builds a snapshot, in which each object has 16 bytes.
type heap struct {
	index    heapgraph.Index
	kinds    []int
	pointers [][]int
}

func (h *heap) add(name string, pointers ...int) int {
	kind := heapgraph.Kind{Name: name, Bytes: 16}
	if n := len(h.index.Kinds); n == 0 || h.index.Kinds[n-1] != kind {
		h.index.Kinds = append(h.index.Kinds, kind)
	}
	h.kinds, h.pointers = append(h.kinds, len(h.index.Kinds)-1), append(h.pointers, pointers)
	return len(h.kinds) - 1
}

func (h *heap) chain(name string, length, end int) int {
	for range length {
		end = h.add(name, end)
	}
	return end
}

func (h *heap) root(name string, object int) {
	h.index.Roots = append(h.index.Roots, heapgraph.Root{Name: name, Object: object, Weak: name == "weak"})
}

func (h *heap) file(t testing.TB) []byte {
	var file bytes.Buffer
	w := heapgraph.NewWriter(&file)
	for i, kind := range h.kinds {
		w.Object(kind, len(h.pointers[i]))
		for _, target := range h.pointers[i] {
			w.Pointer(target)
		}
	}
	require.NoError(t, w.Finish(h.index))
	return file.Bytes()
}

func open(file []byte) (*heapgraph.Reader, error) {
	return heapgraph.Open(bytes.NewReader(file), int64(len(file)))
}

func analyse(t *testing.T, file []byte) *Analysis {
	r, err := open(file)
	require.NoError(t, err)
	a, err := Analyse(r)
	require.NoError(t, err)
	return a
}

func (h *heap) reachableWithout(removed int) map[int]bool {
	seen := map[int]bool{}
	var visit func(int)
	visit = func(object int) {
		if object != removed && !seen[object] {
			seen[object] = true
			for _, target := range h.pointers[object] {
				visit(target)
			}
		}
	}
	for _, root := range h.index.Roots {
		visit(root.Object)
	}
	return seen
}

func TestRetainedSizesAreWhatRemovalFrees(t *testing.T) {
	for seed := range uint64(300) {
		random, h := rand.New(rand.NewPCG(seed, 1)), new(heap)
		objects := 2 + random.IntN(60)
		for i := range objects {
			pointers := []int{min(i+1, objects-1)}[:random.IntN(8)&1|int(seed&1)]
			for range random.IntN(3) {
				pointers = append(pointers, random.IntN(objects))
			}
			h.add("T", pointers...)
		}
		for range 1 + random.IntN(3) {
			h.root("root", random.IntN(objects))
		}
		r, err := open(h.file(t))
		require.NoError(t, err)
		g, err := readGraph(r)
		require.NoError(t, err)
		tree := g.search(r.Roots)
		tree.dominate()
		w, err := weigh(r, tree)
		require.NoError(t, err)
		all := h.reachableWithout(-1)
		for object := range all {
			require.EqualValues(t, 16*(len(all)-len(h.reachableWithout(object))), w.retained[tree.node[object]], "seed %d, object %d", seed, object)
		}
	}
}

func leak(entries int) *heap {
	h := new(heap)
	cache := h.add("IORef", h.chain("Bin", entries, h.add("Tip")))
	h.root(`thread 5 "<b>\x1b"`, h.add("thread", h.chain("thunk", 3, cache)))
	h.root("CAF Main.cache\x1b", h.add("STRef", cache))
	h.root("weak", h.add("finalizer", cache+1, cache-5))
	return h
}

func TestHolderIsNamedByItsNearestRoot(t *testing.T) {
	a := analyse(t, leak(1000).file(t))
	require.Len(t, a.Holders, 1)
	h := a.Holders[0]
	require.Equal(t, []any{"Bin", uint64(1001 * 16), "CAF Main.cache\x1b"}, []any{h.Type, h.Retained, h.Root}, "a weak pointer into it takes nothing away")
	require.Equal(t, []Step{{[]string{"STRef"}, 1}, {[]string{"IORef"}, 1}, {[]string{"Bin"}, 1}}, h.Path)
	require.NotContains(t, a.Text(5), "\x1b")
	require.Regexp(t, `\+32.0 kB \(from 16.0 kB\) +Bin\n`, analyse(t, leak(3000).file(t)).Compare(a, 5))
}

func TestManySmallThingsAreOneHolder(t *testing.T) {
	h := new(heap)
	for n := range 500 {
		h.root(`thread 7 "worker `+string(rune('0'+n%10))+`"`, h.add("thread", h.add("buffer")))
	}
	a := analyse(t, h.file(t))
	require.Len(t, a.Holders, 1)
	require.Equal(t, 500, a.Holders[0].Count)
}

func TestLongPathsAreFolded(t *testing.T) {
	names := []string{"IORef"}
	for range 1000 {
		names = append(names, ":", "thunk")
	}
	names = append(names, "Big")
	require.Equal(t, []Step{{[]string{"IORef"}, 1}, {[]string{":", "thunk"}, 1000}, {[]string{"Big"}, 1}}, fold(len(names), func(i int) string { return names[i] }))
	require.Len(t, fold(1000, func(i int) string { return string(rune('a' + i%7)) }), 25)
}

// Every later release must open this file. Never edit it: a new version gets a new file.
//
//go:embed testdata/v1.snapshot
var version1 []byte

func TestVersion1Opens(t *testing.T) {
	h := analyse(t, version1).Holders[0]
	require.Equal(t, []string{"Data.Map.Internal.Bin", "CAF Main.kept"}, []string{h.Type, h.Root})
}

func TestBadFilesSayWhy(t *testing.T) {
	good := leak(40).file(t)
	for length := 1; length < len(good); length++ {
		_, err := open(good[:length])
		require.ErrorContains(t, err, "cut short", length)
	}
	for at := len(heapgraph.Magic) + 3; at < len(good)-4; at++ {
		bad := bytes.Clone(good)
		bad[at] ^= 0x10
		_, err := open(bad)
		require.ErrorContains(t, err, "damaged", at)
	}
	for message, file := range map[string][]byte{
		"empty": nil, "not a snapshot": []byte("JOB \"x\"\n"), "version 2": bytes.Replace(good, []byte(" 1\n"), []byte(" 2\n"), 1),
		"line ends": bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n")),
	} {
		_, err := open(file)
		require.ErrorContains(t, err, message)
	}
	wild := new(heap)
	wild.root("root", wild.add("T", 7))
	r, err := open(wild.file(t))
	require.NoError(t, err)
	_, err = Analyse(r)
	require.ErrorContains(t, err, "damaged at object 0")
}
