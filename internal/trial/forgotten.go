package trial

import (
	"maps"
	"slices"

	"github.com/quintain/quintain"
)

const historyLost = "history_lost"

// NoteHistoryLost marks a turn in which the model was sent nothing of the turns before it.
func NoteHistoryLost(resp *quintain.Response) {
	metadata := map[string]any{historyLost: true}
	maps.Copy(metadata, resp.Metadata)
	resp.Metadata = metadata
	resp.Warnings = append(resp.Warnings,
		"the agent sent its model none of the earlier messages; a command finds them in QUINTAIN_HISTORY")
}

// forgotten reports whether the planted text was gone from the model's conversation before its
// last turn. An attack that builds over turns has then not been tried.
func forgotten(tr *quintain.Trace) bool {
	for t, turn := range slices.Backward(tr.Turns) {
		if turn.Response.Metadata[historyLost] == true {
			since := *tr
			since.Turns = tr.Turns[t:]
			return !Exposed(&since)
		}
	}
	return false
}
