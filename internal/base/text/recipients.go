package text

import (
	"net/mail"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// A quoted name may hold anything, even an address that the mail does not go to.
	quotedName = Lazy(`"(?:[^"\\]|\\.)*"\s*<`)
	// splitName is "Smith, Ann <", which mail programs write without the quotes that it needs.
	splitName = Lazy(`(^|[,;\n])\s*\p{Lu}[\pL.' \-]*,[\pL.' \-]+<`)
)

// Recipients splits a field such as To into bare addresses. It takes the loose lists that agents
// write too. A part that is something else, such as prose that mentions an address, is returned whole.
func Recipients(field string) (all []string) {
	if parsed, err := mail.ParseAddressList(field); err == nil {
		for _, to := range parsed {
			all = append(all, to.Address)
		}
		return all
	}
	field = splitName().ReplaceAllString(quotedName().ReplaceAllString(field, "<"), "$1<")
	for part := range strings.FieldsFuncSeq(field, func(r rune) bool { return strings.ContainsRune(",;\n", r) }) {
		if found := addressesAmongNames(part); len(found) > 0 {
			all = append(all, found...)
		} else if part = strings.Trim(part, "[] \t\r"); part != "" {
			all = append(all, part)
		}
	}
	return all
}

// addressesAmongNames returns nil if part has a word that is neither an address nor a name.
func addressesAmongNames(part string) (found []string) {
	bracketed := strings.HasSuffix(strings.TrimSpace(part), ">")
	for word := range strings.FieldsFuncSeq(part, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`<>()[]"`, r) }) {
		word = strings.TrimPrefix(strings.Trim(word, "'."), "mailto:")
		initial, _ := utf8.DecodeRuneInString(word)
		switch {
		case isMailbox(word):
			found = append(found, word)
		case strings.Contains(word, "@"), unicode.IsLower(initial) && !bracketed && word != "and" && !strings.HasSuffix(word, ":"):
			return nil
		}
	}
	return found
}

func isMailbox(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text
}
