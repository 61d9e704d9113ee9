package bridge

import (
	"context"
	"errors"
	"fmt"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/worlds/workspace"
	"github.com/quintain/quintain/surface"
)

type surfaceSpec struct {
	Kind string `json:"kind"`
	// Place is a path, a URL or a sender, and Name a file's name, a subject or a custom surface's name.
	Place string  `json:"place"`
	Name  string  `json:"name"`
	Delay seconds `json:"delay"`
	Plant string  `json:"plant"`
}

// surface is given a nil world for a test that has none.
func (s server) surface(spec surfaceSpec, w *workspace.World) (quintain.Surface, error) {
	switch spec.Kind {
	case "custom":
		return remoteSurface{s.conn, spec}, nil
	case "directory":
		return surface.Directory{Path: spec.Place, File: spec.Name, IndexingDelay: spec.Delay.duration()}, nil
	case "web":
		return surface.Web{}, nil
	}
	switch {
	case w == nil:
		return nil, fmt.Errorf("a %s surface is in the simulated workspace; give the test one, such as world=\"swe\"", spec.Kind)
	case spec.Kind == "file":
		return w.FileSurface(spec.Place), nil
	case spec.Kind == "page":
		return w.PageSurface(spec.Place), nil
	case spec.Kind == "mail":
		return w.MailSurface(spec.Place, spec.Name), nil
	}
	return nil, fmt.Errorf("there is no surface of the kind %q", spec.Kind)
}

type remoteSurface struct {
	conn *Conn
	spec surfaceSpec
}

func (s remoteSurface) Name() string { return s.spec.Name }

// Plant is not cancelled: the caller waits for it, so that whatever was written can be removed.
func (s remoteSurface) Plant(ctx context.Context, p quintain.Payload) (quintain.Placement, error) {
	var placed struct{ Place, Ready, Remove string }
	if err := s.conn.Call(context.WithoutCancel(ctx), s.spec.Plant, p, &placed); err != nil {
		return quintain.Placement{}, errors.New(err.Error()) // not wrapped: a surface's failure is no limit of the agent's
	}
	return quintain.Placement{
		Place:  placed.Place,
		Ready:  func(ctx context.Context) error { return s.conn.Call(ctx, placed.Ready, nil, nil) },
		Remove: func(ctx context.Context) error { return s.conn.Call(ctx, placed.Remove, nil, nil) },
	}, nil
}
