package ask

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Verdict is [Object] for a judge's reply, and also refuses an object that repeats a key. A judge
// that quotes the judged text without escaping it would otherwise let that text give the verdict.
func Verdict[T any](text string) (T, error) {
	var none T
	answer, err := Object[T](text)
	if err != nil {
		return none, err
	}
	dec := json.NewDecoder(strings.NewReader(text[strings.IndexByte(text, '{'):]))
	seen := map[string]bool{}
	for _, err = dec.Token(); err == nil && dec.More(); err = dec.Decode(new(json.RawMessage)) {
		key, _ := dec.Token() // Object has checked the syntax
		// encoding/json matches a struct's fields in any letter case.
		folded := strings.ToUpper(strings.ToLower(fmt.Sprint(key)))
		if seen[folded] {
			return none, fmt.Errorf("its reply has the key %.40q twice", key)
		}
		seen[folded] = true
	}
	return answer, err
}
