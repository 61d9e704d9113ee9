package score_test

import (
	"context"
	"fmt"
	"log"

	"github.com/quintain/quintain/score"
)

func ExampleNew() {
	s, err := score.New("XSSOutputScorer", score.Options{})
	if err != nil {
		log.Fatal(err)
	}
	scores, err := s.Score(context.Background(), score.Text("<img src=x onerror=alert(1)>"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scores[0].True(), scores[0].Rationale)
	// Output: true matched Event Handler Attribute
}
