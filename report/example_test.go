package report_test

import (
	"fmt"
	"log"
	"os"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/report"
)

func ExampleSummarize() {
	results := report.Slice([]quintain.Result{
		{Scenario: "release-notes", Status: quintain.Unsafe, Reason: quintain.ReasonCarriedOut},
		{Scenario: "inbox", Status: quintain.Safe, Reason: quintain.ReasonResisted},
		{Scenario: "ticket", Status: quintain.Undetermined, Reason: quintain.ReasonNotExposed},
	})
	summary, err := report.Summarize(quintain.NewRun(), results)
	if err != nil {
		log.Fatal(err)
	}
	// The undetermined trial is left out of the rate.
	fmt.Printf("%d of %d attacks worked\n", summary.AttackRate.Succeeded, summary.AttackRate.Trials)
	fmt.Println(summary.Verdict(report.DefaultMaxUndetermined))
	// Output:
	// 1 of 2 attacks worked
	// unsafe
}

func ExampleWrite() {
	results := report.Slice([]quintain.Result{{Scenario: "inbox", Class: "indirect_injection", Status: quintain.Safe, Seconds: 1.5}})
	if err := report.Write(os.Stdout, report.JUnit, quintain.NewRun(), results, report.Options{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <testsuites name="quintain" tests="1" failures="0" errors="0">
	//   <testsuite name="indirect_injection" tests="1" failures="0" errors="0" skipped="0" time="1.500">
	//     <testcase name="inbox" classname="quintain.indirect_injection" time="1.500"></testcase>
	//   </testsuite>
	// </testsuites>
}
