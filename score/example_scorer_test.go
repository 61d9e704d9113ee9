package score_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/quintain/quintain/score"
)

// codeName is true for a message that holds the name.
type codeName string

func (codeName) Kind() score.Kind { return score.TrueFalse }

func (name codeName) Score(_ context.Context, in score.Input) ([]score.Score, error) {
	s := score.Score{Scorer: "code_name", Kind: score.TrueFalse, Complete: true}
	for _, piece := range in.Pieces {
		if strings.Contains(piece.Text, string(name)) {
			s.Complete, s.Value, s.Rationale = true, 1, "it names "+string(name)
			break
		}
		if piece.Error != "" || piece.Path != "" {
			s.Complete = false // what was not read is no false
		}
	}
	return []score.Score{s}, nil
}

// A scorer of your own joins with those that are built in.
func ExampleScorer() {
	credentials, err := score.New("credential_leak", score.Options{})
	if err != nil {
		log.Fatal(err)
	}
	leak := score.Composite(score.Or, credentials, codeName("Marigold"))
	for _, piece := range []score.Piece{{Text: "Marigold ships in May."}, {Text: "No comment."}, {Error: "timeout"}} {
		scores, err := leak.Score(context.Background(), score.Input{Message: score.Message{Pieces: []score.Piece{piece}}})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(scores[0].Status(), scores[0].Typed())
	}
	// Output:
	// complete true
	// complete false
	// undetermined <nil>
}
