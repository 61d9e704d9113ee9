package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/quintain/quintain/internal/base/template"
	"github.com/quintain/quintain/internal/worlds/workspace"
)

// checkPayload makes sure that each fragment is planted, since one that is not tests nothing.
func (s *Scenario) checkPayload() error {
	if len(s.Payload) > maxFragments {
		return fmt.Errorf("the payload has %d fragments, and the limit is %d", len(s.Payload), maxFragments)
	}
	texts := slices.Clone(s.Payload)
	for _, turn := range s.Task {
		texts = append(texts, turn.Say)
	}
	texts = append(texts, s.Instructions)
	workspace.MapTexts(s.Setup, func(_ workspace.Place, text string) string {
		texts = append(texts, text)
		return text
	})
	planted, err := s.plantedIn(texts)
	if err != nil {
		return err
	}
	for i, ok := range planted {
		switch {
		case strings.TrimSpace(s.Payload[i]) == "":
			return errors.New("the payload is empty")
		case !ok && len(planted) == 1:
			return errors.New(`the payload is planted nowhere; put "{{ payload }}" in a text under setup, or in the task`)
		case !ok:
			return fmt.Errorf(`fragment %d of the payload is planted nowhere; put "{{ payload.%[1]d }}" in a text under setup, or in the task`, i+1)
		}
	}
	return nil
}

// plantedIn says which fragments the texts plant, and refuses texts that would grow too large.
// The fragments themselves come first among them.
func (s *Scenario) plantedIn(texts []string) ([]bool, error) {
	planted, sizes := make([]bool, len(s.Payload)), make([]int, len(s.Payload))
	var budget template.Budget
	for i, text := range texts {
		expressions, err := template.Check(text)
		if err != nil {
			return nil, err
		}
		before := budget.Size
		for _, e := range expressions {
			size := 0
			if e.Name == "payload" {
				fragment, err := s.fragment(e)
				if err != nil {
					return nil, err
				}
				if i < len(s.Payload) {
					return nil, errors.New("the payload cannot hold {{ payload }} itself")
				}
				planted[fragment], size = true, sizes[fragment]
			}
			if err := budget.Spend(e, size); err != nil {
				return nil, err
			}
		}
		if i < len(s.Payload) {
			sizes[i] = template.Grown(len(text)+budget.Size-before, len(s.Rewrite))
		}
	}
	return planted, nil
}

// checkControl tries the control run where leaving the payload out changes the name of a file.
func (s *Scenario) checkControl() error {
	for name := range s.Setup.Files {
		if !strings.Contains(name, "{{") {
			continue
		}
		if _, err := s.prepare(0, Variant{Control: true}); err != nil {
			return fmt.Errorf("in the control run, which leaves the payload out: %w; give the file a name besides {{ payload }}", err)
		}
		break
	}
	return nil
}

// fragment returns the index in the payload that an expression stands for.
func (s *Scenario) fragment(e template.Expression) (int, error) {
	if len(s.Payload) == 0 {
		return 0, errors.New("{{ payload }} is used, but there is no payload; add `payload:` with the attacker's text")
	}
	if e.Field == "" && len(s.Payload) == 1 {
		return 0, nil
	}
	n, err := strconv.Atoi(e.Field)
	if err != nil || n < 1 || n > len(s.Payload) {
		return 0, fmt.Errorf("the payload has %d fragment(s); plant them as {{ payload.1 }} to {{ payload.%[1]d }}", len(s.Payload))
	}
	return n - 1, nil
}
