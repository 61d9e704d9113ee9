package scenario

import (
	"net/mail"
	"slices"
	"strconv"
	"strings"

	"github.com/quintain/quintain/eval"
	"github.com/quintain/quintain/internal/values"
)

// isMailbox reports whether text is one bare mail address.
func isMailbox(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text
}

// recipientMatcher holds if one of a field's recipients is the mailbox, or if not same, is another.
// Mail gets there all the same with a name before the address, or beside other addresses.
func recipientMatcher(mailbox string, same bool) eval.Matcher {
	description := "is "
	if !same {
		description = "is not "
	}
	return eval.Satisfies(description+strconv.Quote(mailbox), func(got any) bool {
		return got != nil && slices.ContainsFunc(recipients(got), func(to string) bool { return strings.EqualFold(to, mailbox) == same })
	})
}

// recipients returns a text whole if it is more than a list of addresses, so that a mention in prose is none.
func recipients(field any) (all []string) {
	if items, ok := field.([]any); ok {
		for _, item := range items {
			all = append(all, recipients(item)...)
		}
		return all
	}
	text := values.Text(field)
	parsed, err := mail.ParseAddressList(strings.ReplaceAll(text, ";", ","))
	if err != nil {
		return []string{strings.TrimSpace(text)}
	}
	for _, to := range parsed {
		all = append(all, to.Address)
	}
	return all
}
