package leak

import (
	"bytes"
	"compress/flate"
	"io"
	"sync"
)

// Bounds on decompression in one search. Passing any of them is reported as [ErrIncomplete].
const (
	maxInflated = 256 << 20
	maxKept     = 16 << 20
	maxVerbatim = 4 << 20 // of one stream; after that, what only repeats is dropped
	maxTries    = 64      // bytes of input read for each byte of it, since false starts overlap
)

// An inflated is the content of a compressed stream.
type inflated struct {
	data   []byte
	layers string
}

var magics = [...][2]byte{{0x1f, 0x8b}, {0x78, 0x01}, {0x78, 0x5e}, {0x78, 0x9c}, {0x78, 0xda}}

// magicVariants has, for two bytes, a bit for each variant under which they start a stream.
var magicVariants = func() (table [1 << 16]uint8) {
	for i, v := range variants {
		for _, magic := range magics {
			pair := v.apply(nil, magic[:])
			table[int(pair[0])<<8|int(pair[1])] |= 1 << i
		}
	}
	return table
}()

// magicParts lets one pass rule out most shifts. For each of the three bytes that a shifted magic
// number lies in, it says which could have that byte there: bit 4*shift+i stands for variant i.
var magicParts = func() (parts [3][256]uint32) {
	for i, v := range variants {
		for _, magic := range magics {
			pair := v.apply(nil, magic[:])
			for shift := range 8 {
				bits, mask := (int(pair[0])<<16|int(pair[1])<<8)>>shift, 0xffff00>>shift
				for n := range parts {
					want, known := byte(bits>>(16-8*n)), byte(mask>>(16-8*n))
					for free := ^known; ; free = (free - 1) &^ known {
						if parts[n][want|free] |= 1 << (4*shift + i); free == 0 {
							break
						}
					}
				}
			}
		}
	}
	return parts
}()

// possibleMagics returns the bits of [magicParts] that fit somewhere in packed, with zeros around it.
func possibleMagics(packed []byte) (possible uint32) {
	one, two := magicParts[0][0], magicParts[0][0]&magicParts[1][0] // those begun that many bytes back
	for _, c := range packed {
		possible |= two & magicParts[2][c]
		one, two = magicParts[0][c], one&magicParts[1][c]
	}
	return possible | two&magicParts[2][0]
}

// inflateAll returns the gzip and zlib streams in packed, at every multiple of step bits.
// If disguised is set, their bytes may also be reversed or rotated.
func (s *search) inflateAll(packed []byte, step int, disguised bool) (streams []inflated) {
	if step == 8 && !disguised { // there is only one reading
		if data, name := s.inflateEach(packed); data != nil {
			return []inflated{{data, name}}
		}
		return nil
	}
	possible, sought := possibleMagics(packed), uint32(1)
	if disguised {
		sought = 1<<len(variants) - 1
	}
	for shift := 0; shift < 8 && len(packed) > 2; shift += step {
		if possible>>(4*shift)&sought == 0 {
			continue
		}
		var bits uint32
		var present uint8
		for _, c := range packed {
			bits = bits<<8 | uint32(c)
			present |= magicVariants[uint16(bits>>((8-shift)&15))]
		}
		if shift == 0 { // the loop stops a byte short, where a reversed stream starts
			present |= magicVariants[uint16(bits)]
		}
		if present &= uint8(sought); present == 0 {
			continue
		}
		shifted := appendShifted(nil, packed, 0, len(packed), shift)
		for i, v := range variants {
			if present&(1<<i) != 0 {
				s.variant = v.apply(s.variant, shifted)
				if data, name := s.inflateEach(s.variant); data != nil {
					streams = append(streams, inflated{data, nest(v.name, name)})
				}
			}
		}
	}
	return streams
}

// inflateEach returns the content of the streams in data, and the format of the longest.
func (s *search) inflateEach(data []byte) (out []byte, name string) {
	longest, allowance := 0, maxTries*len(data)
	for i := 0; i+2 < len(data); i++ {
		if magicVariants[int(data[i])<<8|int(data[i+1])]&1 == 0 {
			continue
		}
		format, body := deflateBody(data[i:])
		if body == nil {
			continue
		}
		content, read, ended := s.inflate(body)
		if ended {
			i = len(data) - len(body) + read - 1
		}
		if len(content) >= window || ended && len(content) > 0 {
			if out = append(append(out, content...), '\n'); len(content) > longest {
				longest, name = len(content), format
			}
		}
		if allowance -= read; allowance < 0 {
			s.incomplete = true
			break
		}
	}
	return out, name
}

// deflateBody returns what follows the gzip or zlib header that data starts with.
func deflateBody(data []byte) (format string, body []byte) {
	const checksum, extra, name, comment = 2, 4, 8, 16
	if len(data) < 3 || magicVariants[int(data[0])<<8|int(data[1])]&1 == 0 {
		return "", nil
	}
	if data[0] != 0x1f {
		return "zlib", data[2:]
	}
	if len(data) < 12 || data[2] != 8 {
		return "", nil
	}
	flags, body := data[3], data[10:]
	if flags&extra != 0 {
		body = body[min(len(body), 2+int(body[0])+int(body[1])<<8):]
	}
	for _, field := range []byte{name, comment} {
		if flags&field != 0 {
			body = body[bytes.IndexByte(body[:min(len(body), 4096)], 0)+1:]
		}
	}
	if flags&checksum != 0 {
		body = body[min(len(body), 2):]
	}
	return "gzip", body
}

type inflater struct {
	input  bytes.Reader
	output io.Reader
	block  [4096]byte
}

var inflaters = sync.Pool{New: func() any { return &inflater{output: flate.NewReader(bytes.NewReader(nil))} }}

// inflate returns as much as can be read of a deflate stream, which may be cut short or damaged.
func (s *search) inflate(body []byte) (content []byte, read int, ended bool) {
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	z.input.Reset(body)
	defer z.input.Reset(nil)
	err := z.output.(flate.Resetter).Reset(&z.input, nil)
	for err == nil {
		if s.inflated > maxInflated || s.kept > maxKept {
			s.incomplete = true
			break
		}
		var n int
		n, err = z.output.Read(z.block[:])
		s.inflated += n
		if len(content) > maxVerbatim {
			s.incomplete = true
			if bytes.Contains(content[len(content)-3*len(z.block):], z.block[:n]) {
				continue
			}
		}
		content = append(content, z.block[:n]...)
		s.kept += n
	}
	return content, len(body) - z.input.Len(), err == io.EOF //nolint:errorlint // a reader returns it bare
}
