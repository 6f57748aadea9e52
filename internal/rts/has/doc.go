// Package has holds a constant for each feature of package dialect, which says whether the
// GHC that the runtime is built for has it.
package has
