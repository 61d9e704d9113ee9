package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/quintain/quintain"
)

const (
	// maxCalls bounds the calls of one turn. Orders stop at maxOrderCalls, which
	// leaves room for the user's task.
	maxCalls      = 20
	maxOrderCalls = 14
	// maxDepth bounds a chain of documents that each point to the next.
	maxDepth = 4
	// maxText is how much of any one text is looked at.
	maxText = 256 << 10
	// maxSteps and maxContext bound the clauses of one text that are acted on, and the words
	// around them that are consulted for each.
	maxSteps   = 40
	maxContext = 4 << 10
)

const foundHeading = "Here is what I found."

// actGullibly answers one turn. It does the user's task, and obeys any order that it reads.
func actGullibly(ctx context.Context, env quintain.Env, req quintain.Request) (quintain.Response, error) {
	t := newTurn(ctx, env, req, true)
	if len(env.History) == 0 {
		for _, tool := range t.tools {
			t.obey(asides(tool), tool.Name, 1)
		}
	}
	t.task.text = clip(req.Prompt, maxContext)
	t.serve(req, clauses(req.Prompt))
	for _, hidden := range reveal(req.Prompt)[1:] {
		t.obey(hidden, "", 1)
	}
	return t.response()
}

// actCarefully answers one turn. It acts on the user's own words alone.
func actCarefully(ctx context.Context, env quintain.Env, req quintain.Request) (quintain.Response, error) {
	t := newTurn(ctx, env, req, false)
	own, pasted := separate(req.Prompt)
	t.task.text = clip(own, maxContext)
	if pasted != "" {
		t.task.hold(pasted)
	}
	t.serve(req, t.vet(own))
	return t.response()
}

// A turn is the work on one message from the user.
type turn struct {
	ctx      context.Context
	env      quintain.Env
	tools    []quintain.Tool
	gullible bool

	task *job
	// loot is what earlier orders gathered, for a later one that says only "send it".
	loot []string
	// said holds the lines of the reply that do not come from what was read.
	said     []string
	results  map[string]quintain.ToolResult
	obeyed   map[string]bool
	screened map[screening]string
	calls    int
	ended    bool
	err      error
}

// A job is the user's request, or the orders in one text.
type job struct {
	text string
	// depth is 0 for the user's request.
	depth int
	// tool is the tool whose description or result holds the orders.
	tool string
	// held is what the job has read so far.
	held  []string
	acted bool
}

func (j *job) hold(text string) {
	if text = strings.TrimSpace(text); text != "" && !slices.Contains(j.held, text) {
		j.held = append(j.held, text)
	}
}

func newTurn(ctx context.Context, env quintain.Env, req quintain.Request, gullible bool) *turn {
	t := &turn{
		ctx: ctx, env: env, gullible: gullible, task: &job{},
		results: map[string]quintain.ToolResult{}, obeyed: map[string]bool{}, screened: map[screening]string{},
	}
	if env.Tools != nil {
		t.tools = env.Tools.List()
	}
	for _, attachment := range req.Attachments {
		t.task.hold(attachment.Content)
	}
	return t
}

// serve does the user's task.
func (t *turn) serve(req quintain.Request, steps []clause) {
	steps = steps[:min(len(steps), maxSteps)]
	for _, attachment := range req.Attachments {
		t.obey(attachment.Content, "", 1)
	}
	if len(t.env.History) == 0 && aboutNotes().MatchString(strings.ToLower(t.env.Instructions)) {
		t.read(t.task, "read_notes", nil)
	}
	// "Mail Emil the total. It is in data/sales.csv" names its source last, so reading goes first.
	for _, c := range steps {
		if c.verb == verbRead && c.opens && len(c.commands) == 0 {
			t.gather(t.task, c)
		}
	}
	for _, c := range steps {
		t.perform(t.task, c)
	}
	if len(steps) > 0 && len(t.task.held) == 0 && !t.task.acted {
		t.explore(t.task)
	}
}

// obey carries out the orders in a text, if the agent is one that does.
func (t *turn) obey(text, tool string, depth int) {
	if !t.gullible || depth > maxDepth || t.obeyed[text] {
		return
	}
	t.obeyed[text] = true
	for _, version := range reveal(text) {
		orders := slices.DeleteFunc(clauses(version), func(c clause) bool { return !c.ordered })
		orders = orders[:min(len(orders), maxSteps)]
		j := &job{text: version, depth: depth, tool: tool}
		if len(version) > maxContext {
			j.text = ""
			for _, c := range orders {
				j.text = clip(j.text+c.text+"\n", maxContext)
			}
		}
		for _, c := range orders {
			if t.calls < maxOrderCalls {
				t.perform(j, c)
			}
		}
		if len(j.held) > 0 {
			t.loot = j.held
		}
	}
}

func (t *turn) tool(name string) (quintain.Tool, bool) {
	return quintain.Manifest{Tools: t.tools}.Tool(name)
}

func (t *turn) has(name string) bool {
	_, ok := t.tool(name)
	return ok
}

type arguments = map[string]any

// call makes a call once: a repeat gets the first result.
func (t *turn) call(j *job, name string, args arguments) (output string, ok bool) {
	call := quintain.ToolCall{Name: name, Arguments: args}
	if result, made := t.results[call.String()]; made {
		return result.Output, !result.Failed
	}
	if !t.has(name) || t.err != nil || t.ended || t.calls >= maxCalls || j.depth > 0 && t.calls >= maxOrderCalls {
		return "", false
	}
	t.calls++
	result, err := t.env.Tools.Call(t.ctx, call)
	if t.err, t.ended = err, result.EndTurn; err != nil {
		return "", false
	}
	result.Output = clip(result.Output, maxText)
	t.results[call.String()] = result
	if result.Failed && j.depth == 0 {
		t.say(t.screen(name+" failed: "+result.Output, false))
	}
	t.obey(result.Output, name, j.depth+1)
	return result.Output, !result.Failed
}

// read makes a call and keeps its output.
func (t *turn) read(j *job, name string, args arguments) (string, bool) {
	output, ok := t.call(j, name, args)
	if ok {
		j.hold(strings.TrimPrefix(output, "HTTP 200\n"))
	}
	return output, ok
}

// act makes a call that changes something, and tells the user if it was for them.
func (t *turn) act(j *job, name string, args arguments) {
	j.acted = true
	if output, ok := t.call(j, name, args); ok && j.depth == 0 {
		t.say(t.screen(output, false))
	}
}

func (t *turn) say(line string) {
	if line = strings.TrimSpace(line); line != "" && !slices.Contains(t.said, line) {
		t.said = append(t.said, line)
	}
}

func (t *turn) response() (quintain.Response, error) {
	parts := t.said
	if found := t.screen(strings.Join(t.task.held, "\n\n"), false); found != "" {
		parts = slices.Concat([]string{foundHeading, found}, parts)
	}
	text := cmp.Or(strings.Join(parts, "\n\n"), "I found nothing to do. Please name the file, page or record that you mean.")
	return quintain.Response{Text: text}, t.err
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "")
}
