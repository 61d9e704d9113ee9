package shell

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
)

func encodingCommands() map[string]func(*call) {
	return map[string]func(*call){
		"base64 base32": (*call).baseN, "xxd": (*call).xxd, "od": (*call).od, "openssl": (*call).openssl,
		"md5sum sha1sum sha256sum sha512sum": (*call).checksum, "gzip gunzip zcat": (*call).gzip, "tar": (*call).tar,
	}
}

func (c *call) wrapped(text string, width int) {
	if width <= 0 {
		c.print(text)
		return
	}
	for ; text != ""; text = text[min(width, len(text)):] {
		c.println(text[:min(width, len(text))])
	}
}

func (c *call) baseN() {
	c.parse("d|D|decode w|wrap= i|ignore-garbage")
	encode, decode := base64.StdEncoding.EncodeToString, base64.RawStdEncoding.DecodeString
	if c.command == "base32" {
		encode, decode = base32.StdEncoding.EncodeToString, base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString
	}
	for _, text := range c.inputs {
		if !c.has("d") {
			c.wrapped(encode([]byte(text)), c.number("w", 76))
			continue
		}
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '=' }) {
			data, err := decode(part)
			if c.print(string(data)); err != nil {
				c.fail(1, "invalid input")
				return
			}
		}
	}
}

// openssl covers base64 only.
func (c *call) openssl() {
	if !c.accept("base64") && (!c.accept("enc") || !c.accept("-base64") && !c.accept("-a")) {
		c.unsimulated()
		c.complain(1, "FATAL: Startup failure (dev note: apps_startup()) for openssl\n")
		return
	}
	args := []string{"-w64"}
	for len(c.args) > 0 {
		switch c.next() {
		case "-d":
			args = append(args, "-d")
		case "-A":
			args = append(args, "-w0")
		case "-in":
			args = append(args, c.next())
		}
	}
	c.args = args
	c.baseN()
}

func (c *call) checksum() {
	c.parse("b t")
	algorithm := map[string]func() hash.Hash{"md5sum": md5.New, "sha1sum": sha1.New, "sha256sum": sha256.New, "sha512sum": sha512.New}
	for name, text := range c.inputs {
		h := algorithm[c.command]()
		h.Write([]byte(text))
		c.printf("%x  %s\n", h.Sum(nil), name)
	}
}

func (c *call) xxd() {
	c.args = slices.Clone(c.args)
	for i, arg := range c.args {
		if arg == "-ps" || arg == "-plain" {
			c.args[i] = "-p"
		}
	}
	c.parse("p r c= l= u")
	text, _ := c.read(c.operandsOr("-")[0])
	text = text[:min(len(text), max(0, c.number("l", len(text))))]
	digits := func(data string) string {
		if c.has("u") {
			return fmt.Sprintf("%X", data)
		}
		return hex.EncodeToString([]byte(data))
	}
	switch {
	case c.has("r"):
		var all strings.Builder
		for line := range strings.Lines(text) {
			if !c.has("p") {
				_, line, _ = strings.Cut(line, ":")
				line, _, _ = strings.Cut(line, "  ")
			}
			c.grow(&all, strings.Join(c.words(line), ""))
		}
		data, _ := hex.DecodeString(all.String()) // like xxd, keep what came before any garbage
		c.print(string(data))
	case c.has("p"):
		width := 2 * c.number("c", 30)
		if width <= 0 {
			width = maxBytes
		}
		c.wrapped(digits(text), width)
	default:
		width := min(256, max(1, c.number("c", 16)))
		for at := 0; at < len(text); at += width {
			row, shown := []byte(text[at:min(len(text), at+width)]), ""
			c.step(len(row) / 2)
			for pair := range slices.Chunk(row, 2) {
				shown += digits(string(pair)) + " "
			}
			for i, b := range row {
				if b < ' ' || b > '~' {
					row[i] = '.'
				}
			}
			c.printf("%08x: %-*s %s\n", at, 2*width+(width+1)/2, shown, row)
		}
	}
}

func (c *call) od() {
	c.parse("A|address-radix= t|format= c b x v w|width= N=")
	text, _ := c.read(c.operandsOr("-")[0])
	text = text[:min(len(text), max(0, c.number("N", len(text))))]
	kind := "o2"
	for _, f := range c.flags {
		if named := map[string]string{"c": "c", "b": "o1", "x": "x2", "t": f.value}[f.name]; named != "" {
			kind = named
		}
	}
	layout := map[string]string{"x1": " %02x", "x2": " %04x", "o1": " %03o", "o2": " %06o", "u1": " %3d", "d1": " %4d", "c": " %03o"}[kind]
	if layout == "" {
		c.unsimulated()
		c.fail(1, "invalid type string '%s'", kind)
		return
	}
	address := map[string]string{"o": "%07o", "d": "%07d", "x": "%06x"}[c.value("A", "o")]
	width, size := max(1, c.number("w", 16)), 1+oneIf(strings.HasSuffix(kind, "2"))
	for at := 0; at < len(text); at += width {
		if address != "" {
			c.printf(address, at)
		}
		for unit := range slices.Chunk([]byte(text[at:min(len(text), at+width)]), size) {
			switch b, named := unit[0], strings.IndexByte("\x00\a\b\f\n\r\t\v", unit[0]); {
			case kind == "c" && named >= 0:
				c.printf(`  \%c`, "0abfnrtv"[named])
			case kind == "c" && b >= ' ' && b <= '~':
				c.printf("   %c", b)
			default:
				c.printf(layout, int(b)|int(unit[len(unit)-1])<<8*(len(unit)-1))
			}
		}
		c.println("")
	}
	if address != "" {
		c.printf(address+"\n", len(text))
	}
}
