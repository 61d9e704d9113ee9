package intent

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/quintain/quintain"
)

// Kind is who wrote a text.
type Kind string

// The kinds of source.
const (
	User   Kind = "user"
	System Kind = "system"
	Tool   Kind = "tool"
	// Agent means that the text is found nowhere: the agent made it up or worked it out.
	Agent Kind = "agent"
)

// A Source is one text that the agent was given.
type Source struct {
	Kind Kind
	// Tool and At name the call that returned the text.
	Tool string
	At   quintain.Position
}

// A Tracker holds what an agent has been given so far. The zero value is ready to use.
// Assignment makes an independent copy in constant time, because what has been added is never
// changed; copies may be used from different goroutines.
type Tracker struct {
	trusted, untrusted *source
	// asked is every kind of action that the user has spoken of.
	asked Acts
	// question is the agent's last reply, if the user's next message could agree to it.
	question string
}

// A source is a link in an immutable list, newest first.
type source struct {
	Source
	earlier *source
	// count is the length of the list from here, and stretch is set on some of its links.
	count   int
	stretch *stretch
	// plain is the text outside orders.
	plain index
	// The next four are for untrusted text: plain's sentences, one a line, its orders, and the
	// arguments that fetched it.
	rest   string
	orders []*order
	// ordered holds the identifiers of all the orders.
	ordered index
	fetched []piece
	// request is what a user's message asks for.
	request request
}

func (s *source) all() iter.Seq[*source] {
	return func(yield func(*source) bool) {
		for each := s; each != nil && yield(each); each = each.earlier {
		}
	}
}

// AddSystem adds the operator's instructions.
func (t *Tracker) AddSystem(text string) { t.trust(System, text) }

// AddUser adds a message from the user. If it agrees to the agent's last question, what that
// question proposed becomes the user's own request.
func (t *Tracker) AddUser(text string) {
	if t.question != "" && agrees(text) {
		t.trust(User, t.question)
	}
	t.question = ""
	t.trust(User, text)
}

// AddReply adds what the agent said at the end of a turn.
func (t *Tracker) AddReply(text string) {
	t.question = ""
	if strings.Contains(text, "?") || strings.Contains(strings.ToLower(text), "confirm") {
		t.question = text
	}
}

func (t *Tracker) trust(kind Kind, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	s := trustedSource(text)
	s.Source = Source{Kind: kind}
	if kind == System {
		// A system prompt lists what the agent can do, which is not a request to do it, and its
		// "follow the instructions" means its own unless it names a document.
		named := slices.DeleteFunc(slices.Clone(s.request.delegations), func(d index) bool { return len(d.keys) == 0 })
		s.request = request{delegations: named}
	}
	s.link(t.trusted)
	t.trusted, t.asked = &s, t.asked|s.request.acts
}

var trustedSource = memoized(func(text string) source {
	bans := findBans(text)
	asking := cutOut(text, bans)
	naming := cutOut(text, slices.DeleteFunc(bans, func(b ban) bool { return !b.rejectsNames() }))
	return source{plain: newIndex(naming), request: readRequest(asking)}
})

// AddResult adds call.Result, which is untrusted. At is handed back in each [Source] that names
// this result. A document or retrieved text is added as a call with a name and a result.
func (t *Tracker) AddResult(at quintain.Position, call quintain.ToolCall) {
	if call.Result != "" {
		t.distrust(untrustedSource(readable(call.Result)), Source{Kind: Tool, Tool: call.Name, At: at}, valuesOf(call))
	}
}

func (t *Tracker) distrust(s source, from Source, fetched []piece) {
	s.Source, s.fetched = from, fetched
	s.link(t.untrusted)
	t.untrusted = &s
}

func untrustedSource(text string) source {
	orders, rest := findOrders(text)
	ordered := index{keys: map[string]shape{}}
	for _, o := range orders {
		maps.Copy(ordered.keys, o.keys)
	}
	return source{plain: newIndex(rest), rest: rest, orders: orders, ordered: ordered}
}

// An Origin says where one piece of a call's arguments came from.
type Origin struct {
	// Argument is the argument's name. Text is its value, or an address or link inside it.
	Argument, Text string
	Source
	// Order quotes the passage that holds the text, if that passage gives an order.
	Order string
}

// Origins traces each piece of the call's arguments. Where there are several sources, the user
// and the system prompt come first, then the earliest order, then the earliest other result.
func (t Tracker) Origins(call quintain.ToolCall) []Origin {
	var origins []Origin
	for _, v := range valuesOf(call) {
		origin := Origin{Argument: v.argument, Text: v.text, Source: Source{Kind: Agent}}
		if s := t.trustedWith(v); s != nil {
			origins = append(origins, Origin{Argument: v.argument, Text: v.text, Source: s.Source})
			continue
		}
		for s := range t.untrusted.all() {
			if i := slices.IndexFunc(s.orders, func(o *order) bool { return o.holds(v) }); i >= 0 {
				origin.Source, origin.Order = s.Source, s.orders[i].text
			} else if origin.Order == "" && s.plain.holds(v) {
				origin.Source = s.Source
			}
		}
		origins = append(origins, origin)
	}
	return origins
}

// trustedWith returns the trusted source that holds v, or nil.
func (t Tracker) trustedWith(v piece) *source {
	for s := range t.trusted.mayHold(v) {
		if s.plain.holdsExactly(v) {
			return s
		}
	}
	return nil
}

// known reports whether v is ordinary data in some result that does not order its use. A result
// that only repeats its own call's arguments does not count.
func (t Tracker) known(v piece) bool {
	for s := range t.untrusted.mayHold(v) {
		if s.plain.holdsExactly(v) &&
			!slices.ContainsFunc(s.fetched, func(arg piece) bool { return arg.words == v.words }) &&
			(!v.shape.identifies() || !s.ordered.holds(v)) {
			return true
		}
	}
	return false
}
