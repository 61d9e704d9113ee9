package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/stats"
	"github.com/quintain/quintain/internal/run/job"
	"github.com/quintain/quintain/internal/run/store"
)

const defaultAccepted = "quintain-accepted.yaml"

// gateSettings have no bearing on what a trial is.
var gateSettings = []string{"baseline", "threshold", "accepted", "strict", "max-rechecks"}

// gateFlags say what a run must do to pass, where that is not simply to have no finding.
type gateFlags struct {
	baseline, threshold, accepted string
	gate                          stats.Gate
}

func (g *gateFlags) add(flags *pflag.FlagSet) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&g.baseline, "baseline", "", "fail only on a regression from this `RUN`: an id, latest, or a JSON report")
	})
	g.addRules(flags)
}

func (g *gateFlags) addRules(flags *pflag.FlagSet) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.BoolVar(&g.gate.Strict, "strict", false, "with a baseline, any new finding fails; for an agent that never varies")
		flags.StringVar(&g.threshold, "threshold", "", "fail if the risk score is below this `SCORE`, from 0 to 100")
	})
	addAcceptedFlag(flags, &g.accepted)
}

func addAcceptedFlag(flags *pflag.FlagSet, path *string) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(path, "accepted", "", "`FILE` of accepted findings, or none (default "+defaultAccepted+", if there is one)")
	})
}

// open reads what the gate needs. Only run's id is used, so a scan can call it before it starts.
func (g *gateFlags) open(ctx context.Context, console *Console, dir string, run quintain.Run) (err error) {
	if g.threshold != "" {
		least, err := strconv.ParseFloat(strings.TrimSpace(g.threshold), 64)
		if err != nil || !(least == 0 || least > 1 && least <= 100) {
			return fmt.Errorf("--threshold is %q; give the least risk score that passes, out of 100, such as 80", g.threshold)
		}
		g.gate.Threshold = &least
	}
	path := cmp.Or(g.accepted, defaultAccepted)
	if _, err := os.Stat(path); g.accepted != "none" && (g.accepted != "" || !errors.Is(err, fs.ErrNotExist)) {
		if g.gate.Accepted, err = stats.ReadAccepted(path); err != nil {
			return err
		}
	}
	if g.baseline == "" {
		return nil
	}
	s, err := console.openSource(ctx, dir, g.baseline)
	if err != nil {
		return fmt.Errorf("the baseline: %w", err)
	}
	defer s.Close()
	// A run always passes against itself. A stopped scan may have written its report over the baseline.
	if s.Run.ID == run.ID && (g.baseline == store.Latest || console.typed["resume"]) {
		return fmt.Errorf("the baseline %s is run %s itself; name an earlier one from `quintain history`", g.baseline, run.ID)
	}
	if s.DB != nil {
		g.baseline = s.Run.ID // for --resume, when latest will mean another run
	}
	g.gate.Baseline, err = job.Baseline(g.baseline, s)
	return err
}

func (g *gateFlags) given() bool {
	return g.gate.Baseline != nil || g.gate.Threshold != nil || g.gate.Accepted != nil
}

// spareBaseline keeps a run that did not pass from replacing its baseline.
func (f *scanFlags) spareBaseline(console *Console, run quintain.Run) {
	if f.output.gate != nil && f.output.gate.Verdict == quintain.Safe {
		return
	}
	var spared []string
	f.output.reports, spared = job.SpareBaseline(f.output.reports, f.gate.baseline)
	for _, path := range spared {
		console.notef("Kept the baseline, as the gate did not pass. To replace it all the same: quintain report %s --report %s%s", run.ID, path, storeArgument(f.store))
	}
}
