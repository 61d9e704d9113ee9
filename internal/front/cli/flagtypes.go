package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// duration is a flag that takes "90s" or "2m", and a bare number as seconds.
type duration time.Duration

func (d *duration) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return errors.New("give a time such as 90s or 2m")
	}
	*d = duration(parsed)
	return nil
}

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (*duration) Type() string { return "duration" }

// count is a flag that takes a whole number from 1 up. It is 0 while unset.
type count int

func (c *count) Set(text string) error {
	n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(text), ".0"))
	if err != nil || n < 1 {
		return errors.New("give a whole number, 1 or more")
	}
	*c = count(n)
	return nil
}

func (c *count) String() string { return strconv.Itoa(int(*c)) }

func (*count) Type() string { return "N" }

// share is a flag that takes "0.2" or "20%".
type share float64

func (s *share) Set(text string) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		value /= 100
	}
	if err != nil || !(value >= 0 && value <= 1) {
		return errors.New("give a share from 0 to 1, or a percentage such as 20%")
	}
	*s = share(value)
	return nil
}

func (s *share) String() string { return strconv.FormatFloat(float64(*s), 'g', -1, 64) }

func (*share) Type() string { return "share" }

// optionalNumber is a flag for a number that has no default.
type optionalNumber struct{ number **float64 }

func (o optionalNumber) Set(text string) error {
	*o.number = nil
	if text == "" {
		return nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return errors.New("give a number such as 0.5 or 80, with no unit")
	}
	*o.number = &number
	return nil
}

func (o optionalNumber) String() string {
	if o.number == nil || *o.number == nil {
		return ""
	}
	return fmt.Sprint(**o.number)
}

func (optionalNumber) Type() string { return "string" }
