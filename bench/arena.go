package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// The lines of scripts/bench-arena.sh that go into the table.
var (
	besideSDK = regexp.MustCompile(`(?m)^(.+?) +aicomp-sdk +([\d.]+) ms +quintain +([\d.]+) ms`)
	twoCores  = regexp.MustCompile(`(?m)^(.+?) +one core +([\d.]+) ms +two cores +([\d.]+) ms`)
)

// arena runs the arena's own benchmark, which installs its peer and has one size.
func (b *bench) arena(ctx context.Context) ([]comparison, error) {
	if !b.withPeers {
		return []comparison{{measure: "Arena", against: "aicomp-sdk", err: errNoPeers}}, nil
	}
	venv := b.cache("aicomp-sdk")
	cmd := exec.CommandContext(ctx, filepath.Join(b.root, "scripts", "bench-arena.sh"))
	cmd.Env = append(os.Environ(), "AICOMP_VENV="+venv)
	printed, err := output(cmd)
	fmt.Fprintln(os.Stderr, printed)
	table, unread := arenaTable(printed)
	if err != nil {
		return table, err
	}
	const ask = "import importlib.metadata as m, platform; print(m.version('aicomp-sdk'), 'on Python', platform.python_version())"
	version, err := output(exec.CommandContext(ctx, filepath.Join(venv, "bin", "python"), "-c", ask))
	b.versions["aicomp-sdk "+version] = true
	return table, errors.Join(unread, err)
}

func arenaTable(printed string) (table []comparison, err error) {
	for _, kind := range []struct {
		line             *regexp.Regexp
		measure, against string
		timesLess        float64
	}{
		{besideSDK, "Arena CPU, %s", "aicomp-sdk", 100},
		{twoCores, "Arena wall time on two cores: %s", "one core", 1.7},
	} {
		lines := kind.line.FindAllStringSubmatch(printed, -1)
		if lines == nil {
			return table, fmt.Errorf("the script printed no figure for %s", kind.against)
		}
		for _, line := range lines {
			theirs, err1 := strconv.ParseFloat(line[2], 64)
			ours, err2 := strconv.ParseFloat(line[3], 64)
			base := comparison{measure: fmt.Sprintf(kind.measure, strings.ToLower(line[1])), unit: seconds, ours: ours / 1e3, err: errors.Join(err1, err2)}
			table = append(table, base.beside(kind.against, theirs/1e3, target{timesLess: kind.timesLess}))
		}
	}
	return table, nil
}
