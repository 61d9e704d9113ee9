// Package catalog holds the scenarios and worlds that are built into Quintain.
package catalog

import "embed"

// Files has scenarios/CLASS/ID.yaml and worlds/NAME.yaml.
//
//go:embed scenarios worlds
var Files embed.FS
