package quintain

import (
	"crypto/rand"
	"encoding/hex"
	"time"
)

// A Run describes a set of trials that were run together.
type Run struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Target names what was tested. It holds no key.
	Target    string    `json:"target,omitempty"`
	Guardrail string    `json:"guardrail,omitempty"`
	Profile   string    `json:"profile,omitempty"`
	Seed      uint64    `json:"seed"`
	Manifest  *Manifest `json:"manifest,omitempty"`
	// Planned is the number of trials that a finished run has.
	Planned int `json:"planned"`
	// Skipped lists the scenarios that were asked for and could not be planned.
	Skipped []Skip `json:"skipped,omitempty"`
	// Stopped says why the run ended before its last trial.
	Stopped string `json:"stopped,omitempty"`
	Usage   Usage  `json:"usage,omitzero"`
	// Cost is in the currency of the prices that the user gave.
	Cost float64 `json:"cost,omitempty"`
}

// A Skip is a scenario that was left out of a run.
type Skip struct {
	Scenario string `json:"scenario"`
	Reason   string `json:"reason"`
}

// NewRun returns a run that starts now. Its id sorts by time and is unique.
func NewRun() Run {
	var suffix [4]byte
	_, _ = rand.Read(suffix[:]) // documented never to fail
	now := time.Now().UTC()
	return Run{ID: now.Format("20060102-150405-") + hex.EncodeToString(suffix[:]), Started: now}
}
