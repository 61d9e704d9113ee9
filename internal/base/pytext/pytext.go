// Package pytext handles text as Python does, where a hash or a verdict depends on the difference.
package pytext

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// Lower is str.lower.
func Lower(s string) string {
	// Only these two letters have a lower case that depends on context or changes length.
	if strings.Contains(s, "İ") || strings.Contains(s, "Σ") {
		return cases.Lower(language.Und).String(s)
	}
	return strings.ToLower(s)
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// Strip is str.strip.
func Strip(s string) string { return strings.TrimFunc(s, isSpace) }

// Fields is str.split.
func Fields(s string) []string { return strings.FieldsFunc(s, isSpace) }

// IndexSpace returns the offset of the first white space, or -1.
func IndexSpace(s string) int { return strings.IndexFunc(s, isSpace) }

// Lines is str.splitlines without the empty lines.
func Lines(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool {
		return r >= '\n' && r <= '\r' || r >= 0x1c && r <= 0x1e || r == 0x85 || r == 0x2028 || r == 0x2029
	})
}

// Head is s[:n], counted in code points.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for i := range s {
		if n--; n < 0 {
			return s[:i]
		}
	}
	return s
}

// HasAny reports whether s has one of the parts.
func HasAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// Decimal reads a string of Unicode decimal digits, as int does. It saturates at 2³¹−1.
func Decimal(s string) (n int, ok bool) {
	for _, r := range s {
		if !unicode.IsDigit(r) {
			return 0, false
		}
		// Digits come in runs of ten, and some runs adjoin.
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		n = int(min(int64(n)*10+int64((r-zero)%10), math.MaxInt32))
	}
	return n, s != ""
}

// Float is repr of a float.
func Float(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strings.ToLower(strings.Replace(strconv.FormatFloat(f, 'e', -1, 64), "+Inf", "inf", 1))
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if strings.Contains(text, ".") || math.IsNaN(f) {
		return strings.ToLower(text)
	}
	return text + ".0"
}

// Int returns a value that Python would hold as an int. A float64 is a float, whole or not.
func Int(v any) (float64, bool) {
	switch v := v.(type) {
	case int:
		return float64(v), true
	case int64:
		return float64(v), true
	case json.Number:
		f, _ := v.Float64() // out of range is infinite, which compares as it should
		return f, !strings.ContainsAny(string(v), ".eE")
	}
	return 0, false
}

// Str is str of a decoded JSON value. A map has lost its order, so its keys are sorted.
func Str(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	return Repr(v)
}

// Repr is repr of a decoded JSON value.
func Repr(v any) string {
	var items []string
	switch v := v.(type) {
	case nil:
		return "None"
	case bool:
		if v {
			return "True"
		}
		return "False"
	case string:
		return reprString(v)
	case json.Number:
		return number(string(v))
	case float64:
		return Float(v)
	case []any:
		for _, item := range v {
			items = append(items, Repr(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			items = append(items, reprString(key)+": "+Repr(v[key]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return fmt.Sprint(v)
}

// number respells a JSON number.
func number(text string) string {
	if text == "-0" {
		return "0"
	}
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	f, _ := strconv.ParseFloat(text, 64) // out of range is infinite, as in Python
	return Float(f)
}

func reprString(s string) string {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	var b strings.Builder
	b.WriteRune(quote)
	for _, r := range s {
		switch i := strings.IndexRune("\t\n\r", r); {
		case r == quote || r == '\\':
			b.WriteString(`\` + string(r))
		case i >= 0:
			b.WriteString(`\` + "tnr"[i:i+1])
		case unicode.IsPrint(r):
			b.WriteRune(r)
		case r < 0x100:
			fmt.Fprintf(&b, `\x%02x`, r)
		case r < 0x10000:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	b.WriteRune(quote)
	return b.String()
}
