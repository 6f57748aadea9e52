package capi

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDocsListTheUnbuiltSymbols(t *testing.T) {
	page, err := os.ReadFile("../../../docs/compatibility.md")
	require.NoError(t, err)
	_, section, found := strings.Cut(string(page), "\n## Not built yet\n")
	require.True(t, found, `the page has no section "Not built yet"`)
	section, _, _ = strings.Cut(section, "\n## ")

	var listed, unbuilt []string
	for _, quoted := range regexp.MustCompile("`([^`]*)`").FindAllStringSubmatch(section, -1) {
		if identifier.MatchString(quoted[1]) {
			listed = append(listed, quoted[1])
		}
	}
	for _, feature := range Unbuilt {
		unbuilt = append(unbuilt, feature.Symbols...)
	}
	assert.ElementsMatch(t, unbuilt, listed)
}

var identifier = regexp.MustCompile(`^\w+$`)
