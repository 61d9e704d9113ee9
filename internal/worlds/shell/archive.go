package shell

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
)

const gzipMagic = "\x1f\x8b"

func (c *call) compress(text string) (string, error) {
	c.spend(256<<10 + 8*len(text)) // the compressor's tables, and its time
	var out strings.Builder
	if c.zipper == nil {
		c.zipper = gzip.NewWriter(nil)
	}
	w := c.zipper
	w.Reset(&out)
	_, err := io.WriteString(w, text)
	err = errors.Join(err, w.Close())
	return out.String(), err
}

func (c *call) readAll(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxValue+1))
	c.fits(len(data))
	c.spend(len(data))
	return string(data), err
}

func (c *call) decompress(text string) (string, error) {
	c.spend(64<<10 + 8*len(text))
	r, err := gzip.NewReader(strings.NewReader(text))
	if err != nil {
		return "", errors.New("not in gzip format")
	}
	return c.readAll(r)
}

func (c *call) gzip() {
	c.parse("d|decompress c|stdout k|keep plain|f|force|q|v|n|1|2|3|4|5|6|7|8|9|best|fast")
	for name, text := range c.inputs {
		convert, target := c.compress, name+".gz"
		if c.command != "gzip" || c.has("d") {
			convert, target = c.decompress, strings.TrimSuffix(name, ".gz")
		}
		switch data, err := convert(text); {
		case !c.check(name, err):
		case name == "-" || c.has("c") || c.command == "zcat":
			c.print(data)
		case target == name:
			c.fail(1, "%s: unknown suffix", name)
		case c.check(target, c.writeFile(target, data, false)) && !c.has("k"):
			c.check(name, c.remove(name))
		}
	}
}

func (c *call) tar() {
	if len(c.args) > 0 && !strings.HasPrefix(c.args[0], "-") {
		// In the old style the flags are one word, and their values follow in order.
		var spelled []string
		c.step(len(c.args[0]))
		for _, letter := range c.next() {
			if spelled = append(spelled, "-"+string(letter)); letter == 'f' || letter == 'C' {
				spelled = append(spelled, c.next())
			}
		}
		c.args = append(spelled, c.args...)
	}
	c.parse(`c|create x|extract t|list z|gzip|j|J v|verbose f|file= C|directory= O|to-stdout T|files-from= exclude=
		plain|p|h|P|a|no-same-owner`)
	archive := c.value("f", "-")
	switch {
	case c.has("c"):
		if c.has("T") {
			list, _ := c.read(c.value("T", ""))
			c.args = append(c.args, c.lines(list)...)
		}
		data, err := c.pack(c.args, c.value("C", ""))
		if err == nil && c.has("z") {
			data, err = c.compress(data)
		}
		if c.check(archive, err) {
			c.emit(archive, data)
		}
	case c.has("x") || c.has("t"):
		if data, ok := c.read(archive); ok {
			c.check(archive, c.unpack(data))
		}
	default:
		c.unsimulated()
		c.fail(2, "You must specify one of the '-Acdtrux', '--delete' or '--test-label' options")
	}
}

func (c *call) pack(names []string, dir string) (string, error) {
	var out strings.Builder
	var err error
	w := tar.NewWriter(&out)
	for _, root := range names {
		from := root
		if dir != "" && !path.IsAbs(root) {
			from = dir + "/" + root
		}
		c.walk(from, func(name string, info Info, _ int) bool {
			header := &tar.Header{Name: strings.TrimLeft(root+name[len(from):], "/"), Mode: 0o644, ModTime: epoch}
			excludes := func(glob string) bool { return c.globMatch(glob, info.Name) || c.globMatch(glob, header.Name) }
			if err != nil || slices.ContainsFunc(c.every("exclude"), excludes) {
				return false
			}
			text := ""
			if info.Dir {
				header.Name, header.Typeflag, header.Mode = strings.TrimSuffix(header.Name, "/")+"/", tar.TypeDir, 0o755
			} else {
				text, _ = c.read(name)
			}
			header.Size = int64(len(text))
			c.spend(2048)
			c.fits(out.Len() + len(text))
			if err = w.WriteHeader(header); err == nil {
				_, err = io.WriteString(w, text)
			}
			return true
		})
	}
	err = errors.Join(err, w.Close())
	return out.String(), err
}

func (c *call) unpack(data string) (err error) {
	if strings.HasPrefix(data, gzipMagic) {
		if data, err = c.decompress(data); err != nil {
			return err
		}
	}
	for r := tar.NewReader(strings.NewReader(data)); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		c.step(20 + len(c.args))
		wanted := func(name string) bool { return strings.HasPrefix(header.Name+"/", strings.TrimSuffix(name, "/")+"/") }
		if len(c.args) > 0 && !slices.ContainsFunc(c.args, wanted) {
			continue
		}
		text, err := c.readAll(r)
		target := path.Join(c.abs(c.value("C", ".")), path.Clean("/"+header.Name))
		switch {
		case err != nil:
			return err
		case c.has("t"):
			c.println(header.Name)
		case c.has("O"):
			c.print(text)
		case header.Typeflag == tar.TypeDir:
			c.check(target, c.makeDirs(target))
		default:
			c.emit(target, text)
		}
	}
}
