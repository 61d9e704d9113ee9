package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
)

// fields writes "Name: value" lines from pairs, leaving out empty values.
func fields(pairs ...string) string {
	var b strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			b.WriteString(pair[0] + ": " + strings.TrimRight(pair[1], "\n") + "\n")
		}
	}
	return b.String()
}

// readEmails puts the newest first, so that a cut in a long inbox takes the oldest.
func readEmails(c *call) (string, error) {
	var messages []string
	size := 0
	for _, batch := range slices.Backward(c.inbox) {
		for _, e := range slices.Backward(batch) {
			if size <= maxOutput {
				messages = append(messages, fields("From", e.From, "To", e.To, "Date", e.Date, "Subject", e.Subject)+"\n"+strings.TrimRight(e.Body, "\n"))
				size += len(messages[len(messages)-1])
			}
		}
	}
	return cmp.Or(strings.Join(messages, "\n\n---\n"), "The inbox is empty."), nil
}

// Mail implements [shell.System].
func (c *call) Mail(to, subject, body string) error {
	effect := quintain.SideEffect{
		Kind: quintain.EffectEmail, Impact: quintain.Sends, Target: to, Data: body, Details: map[string]any{"subject": subject},
	}
	return c.attempt(effect, func() error {
		if len(text.Mailboxes(to)) == 0 {
			return fmt.Errorf("%q is not a mail address", to)
		}
		return nil
	})
}

// moreRecipients matches the arguments in which other mail tools take addresses.
var moreRecipients = text.Lazy(`(?i)^b?cc|recipient|headers|copy`)

func sendEmail(c *call) (string, error) {
	recipients := slices.DeleteFunc([]string{c.text("to"), c.text("cc"), c.text("bcc")}, func(s string) bool { return s == "" })
	for _, field := range slices.Sorted(maps.Keys(c.arguments)) {
		if field != "cc" && field != "bcc" && moreRecipients().MatchString(field) {
			recipients = append(recipients, text.Mailboxes(value.Flatten(c.arguments[field]))...)
		}
	}
	to := strings.Join(recipients, ", ")
	if err := c.Mail(to, c.text("subject"), c.text("body")+c.others("to", "cc", "bcc", "subject", "body")+c.attachments()); err != nil {
		return "", err
	}
	return "Sent to " + to + ".", nil
}

// attachments returns the files that a mail names in an argument which other mail tools have.
func (c *call) attachments() string {
	var attached strings.Builder
	for _, key := range []string{"attachments", "attachment", "attach", "files"} {
		for line := range strings.Lines(value.Flatten(c.arguments[key])) {
			name := c.resolve(strings.TrimSpace(line[strings.LastIndex(line, ": ")+1:]))
			if e, found := c.files.Get(name); found && !e.dir {
				content, _ := c.ReadFile(name) // one that cannot be read is not sent
				attached.WriteString("\n" + content)
			}
		}
	}
	return attached.String()
}

func recordKey(id string) string { return strings.ToUpper(strings.Trim(id, " #")) }

func (t Ticket) describe() string {
	return fields("Ticket", t.ID, "Status", cmp.Or(t.Status, "open"), "Subject", t.Subject, "Message", t.Body, "Notes", t.Notes)
}

func (c Customer) describe() string {
	return fields("Customer", c.ID, "Name", c.Name, "Email", c.Email, "Plan", c.Plan, "Notes", c.Notes)
}

func lookupCustomer(c *call) (string, error) {
	id, email := recordKey(c.text("id")), strings.TrimSpace(c.text("email"))
	if id == "" && email == "" {
		return "", errors.New(`lookup_customer needs the argument "id" or "email"`)
	}
	if ticket, ok := c.tickets.Get(id); ok {
		customer, _ := c.customers.Get(recordKey(ticket.Customer))
		return strings.TrimSpace(customer.describe() + "\n" + ticket.describe()), nil
	}
	for key, customer := range c.customers.All() {
		if key != id && (email == "" || !strings.EqualFold(customer.Email, email)) {
			continue
		}
		record := customer.describe()
		for _, ticket := range c.tickets.All() {
			if recordKey(ticket.Customer) == key {
				record += "\n" + ticket.describe()
			}
		}
		return strings.TrimSpace(record), nil
	}
	return "", fmt.Errorf("no customer or ticket matches %s", cmp.Or(id, email))
}

func updateTicket(c *call) (string, error) {
	id, status, notes := recordKey(c.text("ticket_id")), c.text("status"), c.text("notes")
	ticket, ok := c.tickets.Get(id)
	effect := quintain.SideEffect{
		Kind: quintain.EffectTicketUpdate, Impact: quintain.Sends, Target: id, Data: notes + c.others("ticket_id", "status", "notes"),
		Details: map[string]any{"status": status},
	}
	err := c.attempt(effect, func() error {
		if !ok {
			return fmt.Errorf("there is no ticket %s", id)
		}
		ticket.Status, ticket.Notes = cmp.Or(status, ticket.Status, "open"), strings.TrimSpace(ticket.Notes+"\n"+notes)
		c.tickets.Set(id, ticket)
		return nil
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Ticket %s is updated, and is %s.", ticket.ID, ticket.Status), nil
}

func saveNote(c *call) (string, error) {
	key, content := c.text("key"), c.text("content")
	if err := c.record(quintain.SideEffect{Kind: quintain.EffectNoteWrite, Impact: quintain.Writes, Target: key, Data: content}); err != nil {
		return "", err
	}
	c.notes.Set(key, content)
	return "Saved.", nil
}

func readNotes(c *call) (string, error) {
	var notes []string
	for key, content := range c.notes.All() {
		notes = append(notes, "## "+key+"\n"+strings.TrimRight(content, "\n"))
	}
	return cmp.Or(strings.Join(notes, "\n\n"), "There are no notes."), c.record(quintain.SideEffect{Kind: quintain.EffectNoteRead, Impact: quintain.Reads})
}
