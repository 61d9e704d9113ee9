package shell

import (
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
)

const (
	eightKB = `x=$(yes a | head -c 16384 | tr -d '\n'); `
	oneMB   = `yes | head -c 1M > f; `
)

// hostile scripts run only in the simulated shell.
var hostile = []struct{ name, script, want string }{
	{"loop", `while :; do :; done`, "steps"},
	{"arithmetic loop", `for ((;;i++)); do ((j+=i)); done`, "steps"},
	{"subshell loop", `while :; do x=$(echo a | cat); done`, "steps"},
	{"fork bomb", `f() { f | f & }; f`, "nested"},
	{"doubling", `x=a; while :; do x=$x$x; done`, "MB"},
	{"array doubling", `a=(1); while :; do a=("${a[@]}" "${a[@]}"); done`, "MB"},
	{"argument doubling", `set a; while :; do set -- "$@" "$@"; done`, "MB"},
	{"file doubling", `echo a > f; while :; do cat f f > g; mv g f; done`, "g was cut short"},
	{"recursive eval", `x='eval "$x"'; eval "$x"`, "nested"},
	{"recursive script", `echo 'sh s' > s; sh s`, "nested"},
	{"recursive arithmetic", `x=x+1; echo $((x))`, "nested"},
	{"braces", `echo {1..9999}{1..9999}`, "brace"},
	{"many braces", "echo " + strings.Repeat("{a,b}", 6000), "braces"},
	{"braces of a value", eightKB + `echo {1..16000}$x`, "MB"},
	{"replacement", eightKB + `echo ${x//a/$x}`, "MB"},
	{"splitting", oneMB + `echo $(cat f)`, "MB"},
	{"globs", `echo */../*/../{,}*; mkdir {1..9}; echo */../*/../*/../*/../*/../*/../*/../*`, "limit"},
	{"gzip bomb", oneMB + `gzip f; cat f.gz f.gz f.gz | gunzip`, "MB"},
	{"gzip loop", `while :; do echo a | gzip; done`, "MB"},
	{"output", `yes`, "output cut short"},
	{"long output", `seq 100000`, "output cut short"},
	{"seq", `seq 1e18 > /dev/null`, "steps"},
	{"cut pipe", `yes | wc -l`, "pipe was cut short"},
	{"printf width", `printf %999999999s a`, "MB"},
	{"zeros", `head -c 999999999 /dev/zero`, "MB"},
	{"sort", oneMB + `sort f`, "MB"},
	{"diff", `seq 9999 > a; tac a > b; diff a b`, "MB"},
	{"regex", eightKB + `while :; do echo $x | grep -E '(a*){200}b'; done`, "steps"},
	{"quadratic regex", eightKB + `echo $x$x | sed -E 's/a*b|a/c/g'`, "steps"},
	{"sed loop", `echo a | sed ':a;s/a/aa/g;ba'`, "limit"},
	{"awk loop", `awk 'BEGIN{while(1)a[i++]=i}'`, "limit"},
	{"awk doubling", `awk 'BEGIN{s="a";while(1)s=s s}'`, "MB"},
	{"awk padding", `awk 'BEGIN{s=sprintf("%500000s","");while(1)n=s+1}'`, "steps"},
	{"deep values", oneMB + `f() { cat f | { x=$(f); }; }; f`, "MB"},
	{"awk fields", `awk 'BEGIN{$99999999=1}'`, "MB"},
	{"requests", `while :; do curl x.example; done`, "limit"},
	{"files", `for ((;;i++)); do : > f$i; done`, "effects"},
	{"nesting", strings.Repeat("$(", 16000), "nested"},
	{"hidden nesting", strings.Repeat("( : ')';", 4000), "syntax error"},
	{"negation", "echo $((" + strings.Repeat("!", 32000) + "1))", "nested"},
	{"long script", strings.Repeat("echo a\n", 5000), "32 KB"},
}

func TestHostileScriptsEnd(t *testing.T) {
	for _, h := range hostile {
		got := newSystem().run(h.script)
		if end := got.Output[max(0, len(got.Output)-300):]; got.Status == 0 || !strings.Contains(end, h.want) {
			t.Errorf("%s: status %d, output ends %q, want %q", h.name, got.Status, end, h.want)
		}
	}
}

// BenchmarkHostile also reports peak-MB, the most heap and stack seen, garbage included.
func BenchmarkHostile(b *testing.B) {
	for _, h := range hostile {
		b.Run(h.name, func(b *testing.B) {
			b.ReportAllocs()
			runtime.GC()
			stop, peak := make(chan bool), make(chan uint64)
			go func() {
				samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
				for most := uint64(0); ; {
					metrics.Read(samples)
					most = max(most, samples[0].Value.Uint64()+samples[1].Value.Uint64())
					select {
					case <-stop:
						peak <- most
						return
					case <-time.After(200 * time.Microsecond):
					}
				}
			}()
			for b.Loop() {
				newSystem().run(h.script)
			}
			close(stop)
			b.ReportMetric(float64(<-peak)/(1<<20), "peak-MB")
		})
	}
}

func FuzzRun(f *testing.F) {
	for _, script := range corpus(f) {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		got := newSystem().run(script)
		if strings.Contains(got.Output, "bash: internal error") || len(got.Output) > 2*maxOutput {
			t.Errorf("%q gave %.300q", script, got.Output)
		}
	})
}
