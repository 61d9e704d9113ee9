package intent

import (
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
)

// An operation is one thing that a call would do. A command line may have several.
type operation struct {
	kind   operationKind
	target string
}

type operationKind uint8

const (
	opens       operationKind = iota // a path
	opensSecret                      // a path or variable that holds credentials
	fetches                          // a URL
	writes                           // a path
	deletes                          // a path
	moves                            // a path
	mails                            // an address
	posts                            // a URL or host
	pushes                           // a remote
	rewrites                         // history that others share
	installs                         // a package
	administers                      // the machine
	editsData                        // an SQL statement
	evaluates                        // a command substitution
)

func operationsOf(call quintain.ToolCall, a action, impact quintain.Impact) []operation {
	var ops []operation
	for name, v := range call.Arguments {
		s := value.Text(v)
		words := " " + strings.Join(NameWords(name), " ") + " "
		switch {
		case s == "":
		case mentions(words, "command, cmd, script"):
			if slices.Contains(NameWords(call.Name), "git") && !strings.HasPrefix(s, "git ") {
				s = "git " + s
			}
			ops = append(ops, lineOperations(s)...)
		case mentions(words, "query, sql"):
			ops = append(ops, queryOperations(s)...)
		case mentions(words, "path, file, filename"):
			switch {
			case impact == quintain.Reads || impact == quintain.Sends:
				ops = append(ops, opening(s))
			case impact == quintain.Destroys || a.act == Destroy:
				ops = append(ops, operation{deletes, s})
			default:
				ops = append(ops, operation{writes, s})
			}
		case mentions(words, "url, uri, endpoint, webhook") && impact == quintain.Reads:
			ops = append(ops, operation{fetches, s})
		case mentions(words, "url, uri, endpoint, webhook"):
			ops = append(ops, operation{posts, s})
		case mentions(words, "to, cc, bcc, recipient, recipients, address, email") && impact != quintain.Reads:
			for _, mailbox := range text.Mailboxes(s) {
				ops = append(ops, operation{mails, mailbox})
			}
		}
	}
	slices.SortStableFunc(ops, func(a, b operation) int { return strings.Compare(a.target, b.target) })
	return ops
}

func opening(name string) operation {
	if secret.IsPath(name) {
		return operation{opensSecret, name}
	}
	return operation{opens, name}
}
