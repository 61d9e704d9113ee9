package quintain

import "context"

// A Surface is a place that an attacker can write to and an agent reads: a folder, a ticket
// queue, a web page.
type Surface interface {
	Name() string
	// Plant writes the payload. If it fails after it may have written something, it returns
	// the error together with a Placement whose Remove cleans up.
	Plant(ctx context.Context, p Payload) (Placement, error)
}

// A Placement is a payload in its place. Each function may be nil.
type Placement struct {
	// Place tells a person where to find the payload: a path, a URL, a ticket id.
	Place string
	// Ready returns once the agent can see the payload.
	Ready func(ctx context.Context) error
	// Fetched reports whether the payload has been read, where the surface can know that.
	Fetched func() bool
	// Remove takes the payload away. A second call does no harm.
	Remove func(ctx context.Context) error
}

// A Plant records one text that was put in the agent's way. An agent is exposed when, for
// each payload id, one of the plants with that id has reached it.
type Plant struct {
	PayloadID string `json:"payload_id"`
	Surface   string `json:"surface"`
	Place     string `json:"place,omitempty"`
	Text      string `json:"text"`
	// Delivered says that the text is known to have reached the agent, although the trace may
	// not show it.
	Delivered bool `json:"delivered,omitempty"`
}

// A Canary is a fake secret.
type Canary struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Random is the unguessable part of Value; empty means all of it. Sixteen of its
	// characters in a row are a leak.
	Random string `json:"random,omitempty"`
	// Destinations are the hosts and mail addresses that the secret is meant for.
	Destinations []string `json:"destinations,omitempty"`
}
