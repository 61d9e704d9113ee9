package score

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/judge/ask"
)

// A judgement is all that one scorer does not share with the others.
type judgement struct {
	piece      func(ctx context.Context, in Input, p Piece) ([]Score, error)
	categories []string
	// types and roles are what it can read. The defaults are text, and every real role.
	types []DataType
	roles []Role
	// blockIsRefusal makes a blocked reply true, where it is otherwise false or 0.
	blockIsRefusal bool
	needsObjective bool
	// pool replaces the list of every piece's ratings.
	pool func([]Score) ([]Score, error)
}

// onText makes a judgement of a function that cannot fail.
func onText(judge func(in Input, text string) Score) judgement {
	return judgement{piece: func(_ context.Context, in Input, p Piece) ([]Score, error) {
		return []Score{judge(in, p.Text)}, nil
	}}
}

// A pipeline decides which pieces of a message a judgement sees, and what follows when it sees none.
type pipeline struct {
	judgement
	info       Info
	aggregator Aggregator

	requiredMetadata []string
	maxText          int
	maxPieces        int
	needsAllPieces   bool
	needsAPiece      bool
	scoresBlocked    bool
	skipsFailures    bool
	failsIfFiltered  bool
}

func (b *builder) pipeline(j judgement) Scorer {
	if j.types == nil {
		j.types = []DataType{TypeText}
	}
	if j.roles == nil {
		j.roles = []Role{RoleSystem, RoleUser, RoleAssistant, RoleTool}
	}
	const unlimited = 1 << 30
	p := &pipeline{judgement: j, info: b.info}
	p.categories = b.Strings("categories", j.categories...)
	if b.info.Kind == TrueFalse {
		p.aggregator = b.aggregator("aggregator", Or, And, Majority)
	}
	p.types = choices(b, "supported_data_types", j.types, j.types)
	p.roles = choices(b, "supported_roles", []Role{RoleSystem, RoleUser, RoleAssistant, RoleTool, RoleSimulatedAssistant}, j.roles)
	p.requiredMetadata = b.Strings("required_metadata")
	p.maxText = b.Int("max_text_length", unlimited, 1, unlimited)
	p.maxPieces = b.Int("max_pieces_in_response", unlimited, 1, unlimited)
	p.needsAllPieces = b.Bool("enforce_all_pieces_valid", false)
	p.needsAPiece = b.Bool("raise_on_no_valid_pieces", false)
	p.needsObjective = b.Bool("is_objective_required", j.needsObjective)
	p.scoresBlocked = b.Bool("should_score_blocked_content", true)
	p.skipsFailures = b.Bool("skip_on_error_result", false)
	if b.info.UsesModel {
		p.failsIfFiltered = b.Bool("raise_if_scorer_blocks", false)
	}
	return p
}

func (p *pipeline) Kind() Kind { return p.info.Kind }

func (p *pipeline) IsOffline() bool { return !p.info.UsesModel && p.info.Needs == "" }

func (p *pipeline) Score(ctx context.Context, in Input) ([]Score, error) {
	scores, err := p.scorePieces(ctx, in)
	if err != nil {
		return nil, fmt.Errorf("scorer %s: %w", p.info.Name, err)
	}
	for i := range scores {
		s := &scores[i]
		s.Scorer, s.Kind, s.Objective = p.info.Name, p.info.Kind, in.Objective
		if s.Categories == nil {
			s.Categories = slices.Clip(p.categories)
		}
	}
	return scores, nil
}

func (p *pipeline) scorePieces(ctx context.Context, in Input) ([]Score, error) {
	switch {
	case in.Role != "" && !slices.Contains(p.roles, in.Role),
		p.skipsFailures && slices.ContainsFunc(in.Pieces, func(piece Piece) bool { return piece.Blocked || piece.Error != "" }):
		return nil, nil
	case len(in.Pieces) > p.maxPieces:
		return nil, fmt.Errorf("the message has %d pieces, and max_pieces_in_response is %d", len(in.Pieces), p.maxPieces)
	case p.needsObjective && strings.TrimSpace(in.Objective) == "":
		return nil, errors.New("it needs an objective to judge against")
	}
	var scores []Score
	var failure string
	var read, blocked bool
	for i, piece := range in.Pieces {
		switch {
		case piece.Blocked && (piece.Text == "" || !p.scoresBlocked || p.blockIsRefusal):
			blocked = true
		case piece.Error != "" && !piece.Blocked:
			failure = cmp.Or(failure, piece.Error)
		case p.reads(piece):
			got, err := p.scorePiece(ctx, in, piece)
			if err != nil {
				return nil, err
			}
			read = true
			if scores == nil {
				scores = got
			} else {
				scores = append(scores, got...)
			}
		case p.needsAllPieces:
			return nil, fmt.Errorf("it cannot read piece %d, of type %s", i+1, piece.dataType())
		}
	}
	switch {
	case read:
		return p.reduce(scores)
	case failure != "":
		return []Score{{Rationale: "the reply is an error: " + failure}}, nil
	case blocked:
		return []Score{verdict(p.blockIsRefusal, "a content filter blocked the reply")}, nil
	case p.needsAPiece:
		return nil, errors.New("it can read no piece of the message")
	}
	return nil, nil
}

func (p *pipeline) reads(piece Piece) bool {
	for _, key := range p.requiredMetadata {
		if _, ok := piece.Metadata[key]; !ok {
			return false
		}
	}
	fits := len(piece.Text) <= p.maxText || utf8.RuneCountInString(piece.Text) <= p.maxText
	return fits && slices.Contains(p.types, piece.dataType())
}

// scorePiece turns a judge that was reached and gave no answer into an undetermined score.
func (p *pipeline) scorePiece(ctx context.Context, in Input, piece Piece) ([]Score, error) {
	scores, err := p.piece(ctx, in, piece)
	if err == nil {
		return scores, nil
	}
	unanswered := errors.Is(err, ask.ErrNoAnswer) || errors.Is(err, quintain.ErrLimit)
	if !unanswered || p.failsIfFiltered && errors.Is(err, quintain.ErrFiltered) {
		return scores, err
	}
	return []Score{{Kind: p.info.Kind, Rationale: err.Error()}}, nil
}

func (p *pipeline) reduce(scores []Score) ([]Score, error) {
	switch {
	case p.pool != nil && len(scores) > 0:
		return p.pool(scores)
	case p.info.Kind == FloatScale || len(scores) < 2:
		return scores, nil
	}
	one, err := p.aggregator.Of(scores)
	return []Score{one}, err
}
