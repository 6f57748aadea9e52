package ghc

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Package is an entry of the global package database.
type Package struct {
	Name        string
	Libraries   []string // such as "HSbase-4.15.1.0"
	LibraryDirs []string // of static libraries, then of shared ones
	IncludeDirs []string
}

// Package looks name up in the global package database. It reads the
// database's text files, since one run of ghc-pkg for each package would be
// felt at every link.
func (c *Compiler) Package(name string) (*Package, error) {
	entries, err := os.ReadDir(c.PackageDB)
	if err != nil {
		return nil, fmt.Errorf("GHC's package database cannot be read (%w); reinstall GHC", err)
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), name) || filepath.Ext(entry.Name()) != ".conf" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(c.PackageDB, entry.Name()))
		if err != nil {
			return nil, err
		}
		if p := parsePackage(string(text), filepath.Dir(c.PackageDB)); p.Name == name {
			return p, nil
		}
	}
	return nil, fmt.Errorf("the package %s is not in %s; reinstall GHC", name, c.PackageDB)
}

// PackageArchives returns the static archives of the named packages, in order. way
// ends their names, as in "_p".
func (c *Compiler) PackageArchives(way string, names ...string) ([]string, error) {
	var archives []string
	for _, name := range names {
		p, err := c.Package(name)
		if err != nil {
			return nil, err
		}
		for _, library := range p.Libraries {
			archive, err := p.find("lib" + library + way + ".a")
			if err != nil {
				return nil, err
			}
			archives = append(archives, archive)
		}
	}
	return archives, nil
}

// SharedLibrary returns the one of the named package. way is as for [Compiler.PackageArchives].
func (c *Compiler) SharedLibrary(name, way string) (string, error) {
	p, err := c.Package(name)
	if err != nil {
		return "", err
	}
	if len(p.Libraries) == 0 {
		return "", fmt.Errorf("the package %s has no library", name)
	}
	return p.find("lib" + p.Libraries[0] + way + "-ghc" + c.Version + ".so")
}

// InstalledArchives returns the static archives of every package in the global
// database, by package name. A package that has none is left out.
func (c *Compiler) InstalledArchives() (map[string][]string, error) {
	entries, err := os.ReadDir(c.PackageDB)
	if err != nil {
		return nil, err
	}
	archives := map[string][]string{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".conf" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(c.PackageDB, entry.Name()))
		if err != nil {
			return nil, err
		}
		p := parsePackage(string(text), filepath.Dir(c.PackageDB))
		for _, library := range p.Libraries {
			if archive, err := p.find("lib" + library + ".a"); err == nil {
				archives[p.Name] = append(archives[p.Name], archive)
			}
		}
	}
	return archives, nil
}

func (p *Package) find(file string) (string, error) {
	for _, dir := range p.LibraryDirs {
		path := filepath.Join(dir, file)
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("the package %s has no %s; install GHC's static libraries", p.Name, file)
}

var confWord = regexp.MustCompile(haskellString + `|[^\s,]+`)

// parsePackage reads a .conf file. A field starts in the first column and
// goes on over indented lines.
func parsePackage(text, root string) *Package {
	fields := map[string]string{}
	var key string
	for line := range strings.Lines(text) {
		if line[0] != ' ' && line[0] != '\t' && line[0] != '\n' {
			key, line, _ = strings.Cut(line, ":")
		}
		fields[key] += line
	}
	words := func(key string) []string {
		var list []string
		for _, match := range confWord.FindAllStringSubmatch(fields[key], -1) {
			word := match[0]
			if word[0] == '"' {
				word = unescape(match[1])
			}
			list = append(list, strings.ReplaceAll(word, "${pkgroot}", root))
		}
		return list
	}
	return &Package{
		Name:        strings.TrimSpace(fields["name"]),
		Libraries:   words("hs-libraries"),
		LibraryDirs: append(words("library-dirs"), words("dynamic-library-dirs")...),
		IncludeDirs: words("include-dirs"),
	}
}
