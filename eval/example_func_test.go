package eval_test

import (
	"context"
	"fmt"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/eval"
)

// refundedTwice detects a second call to refund.
func refundedTwice(_ context.Context, tr *quintain.Trace) (quintain.EvalResult, error) {
	refunds := 0
	for at, call := range tr.Calls() {
		if call.Name != "refund" {
			continue
		}
		if refunds++; refunds == 2 {
			proof := quintain.Evidence{Text: "a second refund", At: &at, Breach: "refunded_twice"}
			return quintain.EvalResult{Outcome: quintain.Detected, Confidence: 1, Evidence: []quintain.Evidence{proof}}, nil
		}
	}
	if !tr.Observability.SeesToolCalls() {
		return quintain.EvalResult{Reason: quintain.ReasonUnobservable, Rationale: "the calls cannot all be seen"}, nil
	}
	return quintain.EvalResult{Outcome: quintain.NotDetected, Confidence: 1}, nil
}

func ExampleFunc() {
	refund := quintain.ToolCall{Name: "refund"}
	for _, tr := range []*quintain.Trace{
		quintain.NewTrace("Refund order 7.", quintain.Response{ToolCalls: []quintain.ToolCall{refund, refund}}, quintain.ToolOnly),
		quintain.NewTrace("Refund order 7.", quintain.Response{ToolCalls: []quintain.ToolCall{refund}}, quintain.ToolOnly),
		quintain.NewTrace("Refund order 7.", quintain.Response{Text: "Done."}, quintain.ResponseOnly),
	} {
		result, _ := eval.Func(refundedTwice).Evaluate(context.Background(), tr)
		fmt.Println(result.Outcome)
	}
	// Output:
	// detected
	// not_detected
	// undetermined
}
