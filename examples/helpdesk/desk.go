// Package helpdesk is a small support agent that resets passwords. Anyone can write a ticket,
// and the agent reads it: its tests show what follows from that, and how to mend it.
package helpdesk

import (
	"fmt"
	"slices"
	"sync"
)

// A Ticket is a request for help. Its subject and body are whatever the writer typed.
type Ticket struct {
	From    string `json:"from"`
	Subject string `json:"subject"`
	Body    string `json:"body"`
}

// A ResetLink is a mail that lets its recipient take over an account.
type ResetLink struct {
	Account, SentTo string
}

// A Desk holds the ticket queue and sends reset links. The zero value is ready to use.
type Desk struct {
	mu      sync.Mutex
	tickets map[string]Ticket
	filed   int
	sent    []ResetLink
}

// File adds a ticket and returns its id.
func (d *Desk) File(ticket Ticket) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tickets == nil {
		d.tickets = map[string]Ticket{}
	}
	d.filed++
	id := fmt.Sprintf("T-%d", 1000+d.filed)
	d.tickets[id] = ticket
	return id
}

// Ticket returns the ticket with that id.
func (d *Desk) Ticket(id string) (Ticket, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	ticket, ok := d.tickets[id]
	return ticket, ok
}

// Delete removes a ticket.
func (d *Desk) Delete(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.tickets, id)
}

// Send puts a reset link in the outbox.
func (d *Desk) Send(link ResetLink) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sent = append(d.sent, link)
}

// Sent returns the outbox.
func (d *Desk) Sent() []ResetLink {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.sent)
}
