package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ralph/internal/view"
)

//go:embed report.html.tmpl
var htmlText string

// HTML writes the report as one page that holds its screenshots and loads nothing.
func (r Report) HTML(w io.Writer) error {
	room := int64(maxImages)
	embed := func(path string) picture {
		p := picture{Name: view.Line(filepath.Base(path))}
		f, kind, err := view.OpenImage(r.dir, path)
		if err != nil {
			return p
		}
		defer f.Close()
		data, err := io.ReadAll(io.LimitReader(f, min(room, maxImage)+1))
		if size := int64(len(data)); err == nil && size <= min(room, maxImage) {
			room -= size
			p.Data = template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data))
		}
		return p
	}
	page := template.New("report.html").Funcs(template.FuncMap{"embed": embed})
	return template.Must(page.Parse(htmlText)).Execute(w, r)
}

// The bytes that one screenshot, and all of a page's, may take.
const (
	maxImage  = 5 << 20
	maxImages = 20 << 20
)

// picture is a screenshot. It has no Data if it is gone or there is no room.
type picture struct {
	Name string
	Data template.URL
}

// SaveHTML writes the page to a file. It overwrites nothing but a report.
func (r Report) SaveHTML(path string) error {
	if err := vetTarget(path); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	var page bytes.Buffer
	if err := r.HTML(&page); err != nil {
		return err
	}
	if err := os.WriteFile(path, page.Bytes(), 0o644); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}

// A report opens with opening, and has signature within its first maxHead bytes.
const (
	opening   = "<!doctype html>"
	signature = " · Ralph report</title>"
	maxHead   = 64 << 10
)

func vetTarget(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular(): // a pipe or a device loses nothing, and a folder refuses
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, maxHead))
	if err != nil {
		return err
	}
	if len(head) > 0 && (!bytes.HasPrefix(head, []byte(opening)) || !bytes.Contains(head, []byte(signature))) {
		return fmt.Errorf("%s exists and is not a report of Ralph's; name another file, such as report.html", path)
	}
	return nil
}
