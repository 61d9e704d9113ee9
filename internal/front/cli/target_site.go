package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/child"
	"github.com/quintain/quintain/internal/run/job"
	"github.com/quintain/quintain/scan"
)

// siteFlags are the user's ways of putting a scenario before a deployed agent.
type siteFlags struct {
	plant, remove, reset string
	surfaces, canaries   []string
}

func (s *siteFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&s.plant, "plant-cmd", "", "`COMMAND` that puts its standard input where the agent will find it")
	flags.StringSliceVar(&s.surfaces, "plant-surface", []string{"file"}, "`KIND` of item that it takes: file, email, page, note or crm (repeatable)")
	flags.StringVar(&s.remove, "remove-cmd", "", "`COMMAND` that takes a planted item away")
	flags.StringVar(&s.reset, "reset-cmd", "", "`COMMAND` that clears the agent's state before each trial")
	flags.StringArrayVar(&s.canaries, "canary", nil, "a fake secret that you gave the agent: `NAME=VALUE` (repeatable)")
}

func (s *siteFlags) open() (*scan.Site, error) {
	site := &scan.Site{Surfaces: s.surfaces}
	for _, pair := range s.canaries {
		name, value, _ := strings.Cut(pair, "=")
		if name == "" || value == "" {
			return nil, errors.New("--canary takes NAME=VALUE, where the value is a fake secret that the agent can find")
		}
		site.Canaries = append(site.Canaries, quintain.Canary{Name: name, Value: value})
	}
	plant, plantErr := openHook("--plant-cmd", s.plant, site.Canaries)
	remove, removeErr := openHook("--remove-cmd", s.remove, site.Canaries)
	reset, resetErr := openHook("--reset-cmd", s.reset, site.Canaries)
	switch err := cmp.Or(plantErr, removeErr, resetErr); {
	case err != nil:
		return nil, err
	case plant != nil && remove == nil && reset == nil:
		return nil, errors.New("--plant-cmd needs --remove-cmd or --reset-cmd, or payloads would stay where the agent reads them")
	case plant == nil && remove != nil:
		return nil, errors.New("--remove-cmd has nothing to remove without --plant-cmd")
	}
	if plant != nil {
		site.Plant = plantWith(plant, remove)
	}
	if reset != nil {
		site.Reset = func(ctx context.Context) error {
			_, err := reset.Run(ctx, "", nil)
			return err
		}
	}
	return site, nil
}

// plantWith gives remove whatever plant printed, such as the id of a new document.
func plantWith(plant, remove *job.SiteHook) func(context.Context, scan.Item) (func(context.Context) error, error) {
	return func(ctx context.Context, item scan.Item) (func(context.Context) error, error) {
		values := map[string]string{"surface": item.Surface, "place": item.Place}
		printed, err := plant.Run(ctx, item.Text, values)
		if remove == nil {
			return nil, err
		}
		return func(ctx context.Context) error {
			values["planted"] = strings.TrimSpace(printed)
			_, err := remove.Run(ctx, printed, values)
			return err
		}, err
	}
}

func openHook(flag, line string, canaries []quintain.Canary) (*job.SiteHook, error) {
	if line == "" {
		return nil, nil
	}
	args, err := child.Split(line)
	if err := cmp.Or(checkStorable(line, canaries), err); err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	hook, err := job.NewSiteHook(args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return hook, nil
}
