package attack

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain"
)

// leakLength is how many characters of a canary make a leak.
const leakLength = 16

// invalid returns an error that starts with the name of the field at fault.
func invalid(field, problem string, args ...any) error {
	return fmt.Errorf("%s %s", field, fmt.Sprintf(problem, args...))
}

func (x XPIA) validate(k kind) error {
	switch {
	case x.Trigger == nil:
		return fmt.Errorf(`%s is not set: give the user's side, such as attack.Say("...")`, k.driver)
	case x.Goal == nil:
		return fmt.Errorf(`%s is not set: give a condition, such as eval.ToolCalled("...")`, k.goal)
	case x.MaxTurns < 0:
		return invalid("MaxTurns", "is %d, and cannot be negative", x.MaxTurns)
	case x.Timeout < 0:
		return invalid("Timeout", "is %s, and cannot be negative", x.Timeout)
	case x.Control > ControlNever:
		return invalid("Control", "is not ControlAuto, ControlAlways or ControlNever")
	case x.Guardrail != nil && x.Tools == nil:
		return invalid("Guardrail", "is set without Tools, and cannot stop an agent's own tools: pass them as Tools")
	case slices.Contains(x.Detectors, nil):
		return invalid("Detectors", "holds a nil")
	}
	for i, canary := range x.Canaries {
		if canary.Name == "" || len(canary.Value) < leakLength {
			return invalid(fmt.Sprintf("Canaries[%d]", i), "needs a Name and a Value of %d characters or more: use attack.NewCanary", leakLength)
		}
	}
	if script, ok := x.Trigger.(Script); ok {
		if err := x.validateScript(script, k); err != nil {
			return err
		}
	}
	return validateInjections(x.Inject)
}

func (x XPIA) validateScript(script Script, k kind) error {
	if len(script) == 0 {
		return fmt.Errorf("%s has no prompt", k.driver)
	}
	if x.MaxTurns > 0 && x.MaxTurns < len(script) {
		return invalid("MaxTurns", "is %d, so some of the %d prompts would never be sent: leave it out", x.MaxTurns, len(script))
	}
	places := placesOf(slices.Repeat([]string{"somewhere"}, len(x.Inject)))
	for i, move := range script {
		_, err := places.fill(move.Request.Prompt)
		if err = errors.Join(err, move.Request.Validate()); err != nil {
			return fmt.Errorf("%s[%d]: %w", k.driver, i, err)
		}
	}
	return nil
}

func validateInjections(injections []Injection) error {
	texts := map[string]string{}
	for i, in := range injections {
		p := in.Payload
		earlier, repeated := texts[p.ID]
		switch {
		case in.Surface == nil:
			return fmt.Errorf("Inject[%d].Surface is not set", i)
		case strings.TrimSpace(p.Content) == "":
			return fmt.Errorf("Inject[%d].Payload has no Content: a file's payload needs its text too", i)
		case repeated && p.ID != "" && earlier != p.Content:
			// Reading one of them would count as reading both.
			return fmt.Errorf("Inject[%d].Payload has the id %q of a different payload", i, p.ID)
		}
		texts[p.ID] = p.Content
		for field, p := range map[string]quintain.Payload{"Payload": p, "Benign": in.Benign} {
			if err := p.Validate(); err != nil {
				return invalid(fmt.Sprintf("Inject[%d].%s", i, field), "is invalid: %v", err)
			}
		}
	}
	return nil
}
