package process

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryComponentIsToldOfAFork(t *testing.T) {
	var rt Runtime
	var want []component
	for field, value := range reflect.ValueOf(&rt).Elem().Fields() {
		if !field.IsExported() {
			continue
		}
		value.Set(reflect.New(field.Type.Elem()))
		require.Implements(t, (*component)(nil), value.Interface())
		want = append(want, value.Interface().(component))
	}
	assert.ElementsMatch(t, want, rt.components())
}
