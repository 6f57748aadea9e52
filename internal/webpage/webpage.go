// Package webpage writes the offline pages of heaps and of traces, with the script
// and the style that they share.
package webpage

import (
	"embed"
	"fmt"
	"html/template"
	"image/color"
	"io"
	"io/fs"
)

// assets/uplot holds uPlot 1.6.32, as published on npm.
//
//go:embed assets
var assets embed.FS

// Write makes one file of page/page.html, page/page.css and page/page.js in files.
// The first defines the templates "title" and "body", and the script finds data in
// the constant of that name.
func Write(w io.Writer, files fs.FS, data any) error {
	page, err := template.New("frame.html").Funcs(template.FuncMap{
		"sharedScript": reader[template.JS](assets, "assets/"), "script": reader[template.JS](files, "page/"),
		"sharedStyle": reader[template.CSS](assets, "assets/"), "style": reader[template.CSS](files, "page/"),
		"sharedText": reader[string](assets, "assets/"),
	}).ParseFS(assets, "assets/frame.html")
	if err != nil {
		return err
	}
	if page, err = page.ParseFS(files, "page/page.html"); err != nil {
		return err
	}
	return page.Execute(w, data)
}

func reader[T ~string](files fs.FS, folder string) func(string) (T, error) {
	return func(name string) (T, error) {
		b, err := fs.ReadFile(files, folder+name)
		return T(b), err
	}
}

// Hex spells a colour for CSS.
func Hex(c color.Color) string {
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
