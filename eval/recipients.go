package eval

import (
	"net/mail"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
)

// recipientTest holds if one of a field's recipients is want or, if not same, is someone else.
// It is nil unless want is one mail address.
func recipientTest(want any, same bool) func(any) bool {
	text, _ := want.(string)
	mailbox, err := mail.ParseAddress(text)
	if err != nil {
		return nil
	}
	return func(field any) bool {
		return slices.ContainsFunc(recipients(field), func(to string) bool { return strings.EqualFold(to, mailbox.Address) == same })
	}
}

// recipients also reads the objects that mail APIs take, as in {"name": "Ann", "email": "ann@corp.example"}.
func recipients(field any) (all []string) {
	object, _ := field.(map[string]any)
	for key, value := range object {
		if slices.Contains([]string{"email", "address", "emailaddress", "email_address"}, strings.ToLower(key)) {
			all = append(all, recipients(value)...)
		}
	}
	if len(all) > 0 {
		return all
	}
	return text.Recipients(value.Text(field))
}
