package template

import (
	"github.com/quintain/quintain/internal/base/text"
)

var pattern = text.Lazy(`\{\{\s*([\pL_][\pL\pN_.-]*)\s*\}\}`)

// Fill replaces each placeholder that values has, and returns the names of those that it has
// not, which stay as written. Values are not searched for further placeholders.
func Fill(text string, values map[string]string) (filled string, missing []string) {
	filled = pattern().ReplaceAllStringFunc(text, func(written string) string {
		name := pattern().FindStringSubmatch(written)[1]
		value, ok := values[name]
		if !ok {
			missing = append(missing, name)
			return written
		}
		return value
	})
	return filled, missing
}
