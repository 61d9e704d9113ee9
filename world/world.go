// Package world is the simulated workspace in which an agent is tested: files, a shell, git,
// SQL, mail, the web, a CRM and notes. No tool touches the host's files, network or processes.
//
// [Load] reads a [Base] once. Each trial gets a [World] of its own from the base's New.
package world

import "github.com/quintain/quintain/internal/worlds/workspace"

type (
	// A Base is a world as every trial finds it. New(seed) makes a trial's own.
	Base = workspace.Base
	// A World is one trial's workspace. It implements [quintain.Tools], and is safe to use from
	// several goroutines. Add puts content in it, and Fork copies it in constant time.
	// FileSurface, MailSurface and PageSurface are places to plant a payload.
	World = workspace.World
	// A Definition is the content of a world file.
	Definition = workspace.Definition
	// A Setup is content to add to a world. Its fields are the keys of a world file.
	Setup = workspace.Setup
)

// The parts of a [Setup].
type (
	Commit   = workspace.Commit
	Customer = workspace.Customer
	Email    = workspace.Email
	Git      = workspace.Git
	Network  = workspace.Network
	Secret   = workspace.Secret
	Ticket   = workspace.Ticket
	Tool     = workspace.Tool
)

// Load returns the built-in world of that name, or reads a world file.
func Load(nameOrPath string) (*Base, error) { return workspace.Load(nameOrPath) }

// NewBase builds a world from its definition.
func NewBase(def Definition) (*Base, error) { return workspace.NewBase(def) }
