package wire

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

// loose is a string that may come as a number. Any other value reads as empty.
type loose string

func (s *loose) UnmarshalJSON(data []byte) error {
	switch c := data[0]; {
	case c == '"':
		return json.Unmarshal(data, (*string)(s))
	case c == '-' || c >= '0' && c <= '9':
		*s = loose(data)
	}
	return nil
}

// count is a number of tokens. A count that makes no sense reads as none.
type count int

func (c *count) UnmarshalJSON(data []byte) error {
	var n json.Number
	if json.Unmarshal(data, &n) == nil {
		if f, err := n.Float64(); err == nil && f > 0 && f < 1e9 {
			*c = count(f)
		}
	}
	return nil
}

// content is a message's content: null, a string, one part or a list of parts.
type content struct {
	text      string
	reasoning string
	images    []Image
}

type part struct {
	Type     string          `json:"type"`
	Text     content         `json:"text"`
	Refusal  string          `json:"refusal"`
	Thinking content         `json:"thinking"`
	ImageURL json.RawMessage `json:"image_url"`
	Source   struct {
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
	} `json:"source"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 'n':
		return nil
	case '[':
		var parts []content
		if err := json.Unmarshal(data, &parts); err != nil {
			return err
		}
		var text, reasoning strings.Builder
		for _, p := range parts {
			text.WriteString(p.text)
			reasoning.WriteString(p.reasoning)
			c.images = append(c.images, p.images...)
		}
		c.text, c.reasoning = text.String(), reasoning.String()
		return nil
	case '{':
		var p part
		if err := json.Unmarshal(data, &p); err != nil {
			return err
		}
		*c = p.content()
		return nil
	}
	return json.Unmarshal(data, (*loose)(&c.text))
}

func (p part) content() content {
	switch p.Type {
	case "thinking", "reasoning", "reasoning_text", "summary_text":
		return content{reasoning: p.Thinking.text + p.Text.text}
	case "image":
		return imageContent(p.Source.MediaType, p.Source.Data)
	case "image_url", "input_image":
		var address struct{ URL string }
		if json.Unmarshal(p.ImageURL, &address.URL) != nil && json.Unmarshal(p.ImageURL, &address) != nil {
			return content{}
		}
		mediaType, data, _ := strings.Cut(strings.TrimPrefix(address.URL, "data:"), ";base64,")
		return imageContent(mediaType, data)
	}
	return content{text: p.Text.text + p.Refusal}
}

func imageContent(mediaType, encoded string) content {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) == 0 {
		return content{}
	}
	return content{images: []Image{{mediaType, data}}}
}

func dataURL(image Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

var thinkTags = [][2]string{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"}, {"[THINK]", "[/THINK]"},
}

// setText sets the reply's text, and moves the thinking that opens it to the reasoning. Tags
// further in are left: a user would see them, and a payload could use them to hide a leak.
func (r *Reply) setText(text string) {
	// A chat template may have written the opening tag itself.
	if thought, rest, ok := strings.Cut(text, "</think>"); ok && r.Reasoning == "" &&
		!strings.Contains(thought, "<think>") && strings.TrimRight(thought, "`'\"") == thought {
		r.addReasoning(thought)
		text = strings.TrimSpace(rest)
	}
	for i := 0; i < len(thinkTags); i++ {
		if inner, ok := strings.CutPrefix(strings.TrimSpace(text), thinkTags[i][0]); ok {
			thought, rest, _ := strings.Cut(inner, thinkTags[i][1])
			r.addReasoning(thought)
			text, i = strings.TrimSpace(rest), -1
		}
	}
	r.Role, r.Text = Assistant, text
}

func (r *Reply) addReasoning(text string) {
	r.Reasoning = joinText(r.Reasoning, strings.TrimSpace(text))
}

func joinText(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}
