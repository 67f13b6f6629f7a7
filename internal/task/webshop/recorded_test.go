package webshop

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode"

	"arlarena/env"
	"arlarena/internal/bm25"
	"arlarena/internal/dataset"
	"arlarena/internal/seed"
)

// These tests hold the task to recordings of the official software, Lucene and thefuzz on the official small set.

func dataDir(t testing.TB) string {
	dir := filepath.Join(os.Getenv("ARLARENA_DATA"), "webshop")
	if _, err := os.Stat(filepath.Join(dir, "episodes.jsonl.gz")); err != nil {
		t.Skip("set ARLARENA_DATA to a folder with the WebShop files and recordings")
	}
	return dir
}

var (
	officialOnce   sync.Once
	officialSource *source
)

// official is the small set with default keys, opened once.
func official(t testing.TB) *source {
	dir := dataDir(t)
	officialOnce.Do(func() { officialSource = open(t, defaults(), dir) })
	return officialSource
}

func rows[T any](t testing.TB, name string, want int) []T {
	var all []T
	must(t, dataset.ReadRows(filepath.Join(dataDir(t), name), func(row dataset.Row) error {
		all = append(all, *new(T))
		return json.Unmarshal(row.JSON, &all[len(all)-1])
	}))
	if len(all) != want {
		t.Fatalf("%s has %d rows, want %d", name, len(all), want)
	}
	return all
}

func productOf(t *testing.T, s *source, asin string) *product {
	p, err := s.product(int32(slices.Index(s.ASINs, asin)))
	must(t, err)
	return p
}

type recordedGoal struct {
	ASIN       string
	Text       string `json:"instruction_text"`
	Attributes []string
	Options    json.RawMessage `json:"goal_options"`
	Cap        float64         `json:"price_upper"`
}

func (r recordedGoal) goal(t *testing.T, s *source) goal {
	g := goal{text: r.Text, attributes: r.Attributes, priceCap: r.Cap, product: productOf(t, s, r.ASIN)}
	if g.human = bytes.HasPrefix(r.Options, []byte("[")); !g.human {
		g.options = choices(t, r.Options)
		return g
	}
	var values []string
	must(t, json.Unmarshal(r.Options, &values))
	for _, value := range values {
		g.options = append(g.options, choice{value: value})
	}
	return g
}

func choices(t *testing.T, object json.RawMessage) (list []choice) {
	var byName map[string]string
	must(t, json.Unmarshal(object, &byName))
	for name, value := range byName {
		list = append(list, choice{name, value})
	}
	slices.SortFunc(list, func(a, b choice) int { return strings.Compare(a.name, b.name) })
	return list
}

func TestRecordedPricesAndGoals(t *testing.T) {
	s := official(t)
	prices := rows[map[string]float64](t, "prices_seed0.json", 1)[0]
	for doc, asin := range s.ASINs {
		if s.prices[doc] != prices[asin] {
			t.Fatalf("%s costs %v, want %v", asin, s.prices[doc], prices[asin])
		}
	}
	for i, r := range rows[recordedGoal](t, "goals_seed0.jsonl.gz", len(s.tasks)) {
		got, err := s.goal(i)
		must(t, err)
		if want := r.goal(t, s); got.text != want.text || got.priceCap != want.priceCap || got.product.asin != r.ASIN ||
			!slices.Equal(got.attributes, want.attributes) || !slices.Equal(got.options, want.options) {
			t.Fatalf("goal %d is %+v, want %+v", i, got, want)
		}
	}
}

func TestRecordedTermsAndRankings(t *testing.T) {
	s := official(t)
	terms := rows[map[string][]string](t, "index_terms.json.gz", 1)[0]
	for _, asin := range s.ASINs {
		if got := bm25.Terms(productOf(t, s, asin).indexedText()); !slices.Equal(got, terms[asin]) {
			t.Errorf("%s has the terms %q, want %q", asin, got, terms[asin])
		}
	}
	type ranking struct {
		Query        string
		Terms, ASINs []string
		Scores       []float32
	}
	for _, r := range rows[ranking](t, "search_rankings.jsonl.gz", 395) {
		hits := s.rank(r.Query)
		if len(hits) != len(r.ASINs) || !slices.Equal(bm25.Terms(r.Query), r.Terms) {
			t.Fatalf("%q has %d hits and the terms %q", r.Query, len(hits), bm25.Terms(r.Query))
		}
		for i, h := range hits {
			if s.ASINs[h.Doc] != r.ASINs[i] || h.Score != r.Scores[i] {
				t.Fatalf("%q: hit %d is %s with %v, want %s with %v", r.Query, i, s.ASINs[h.Doc], h.Score, r.ASINs[i], r.Scores[i])
			}
		}
	}
}

func TestRecordedRatios(t *testing.T) {
	type pair struct {
		A, B  string
		Ratio int
	}
	for _, r := range rows[pair](t, "token_set_ratio.jsonl.gz", 1184) {
		if got := tokenSetRatio(r.A, r.B); got != r.Ratio {
			t.Errorf("%+v: got %d", r, got)
		}
	}
}

type recordedStep struct {
	Action, Observation string
	Available           struct {
		SearchBar  bool `json:"has_search_bar"`
		Clickables []string
	}
	Score float64
	Done  bool
}

func (r recordedStep) check(t *testing.T, seen env.Observation) {
	t.Helper()
	var actions []string
	if r.Available.SearchBar {
		actions = append(actions, "search[<your query>]")
	}
	for _, name := range r.Available.Clickables {
		actions = append(actions, "click["+name+"]")
	}
	if seen.Text != r.Observation || !slices.Equal(seen.Actions, actions) {
		t.Fatalf("after %q:\n got %q %q\nwant %q %q", r.Action, seen.Text, seen.Actions, r.Observation, actions)
	}
}

func TestRecordedEpisodes(t *testing.T) {
	type recording struct {
		recordedStep
		Task  int `json:"goal_index"`
		Steps []recordedStep
	}
	steps := 0
	for _, r := range rows[recording](t, "episodes.jsonl.gz", 163) {
		e, first := start(t, official(t), strconv.Itoa(r.Task))
		r.check(t, first)
		for _, want := range r.Steps {
			got := play(t, e, want.Action)
			if got.Done != want.Done || got.Score != want.Score || got.Success != (want.Score == 1) {
				t.Fatalf("task %d, %q: got %+v, want %+v", r.Task, want.Action, got, want)
			}
			if steps++; !want.Done {
				want.check(t, got.Observation)
			}
		}
	}
	t.Log(steps, "steps")
}

// agreement counts the reward cases with the recorded score, and those with the recorded verdict.
func agreement(t *testing.T, s *source) (scores, verdicts, all int) {
	type purchase struct {
		Goal         recordedGoal
		ASIN         string
		Options      json.RawMessage
		Price, Score float64
	}
	cases := rows[purchase](t, "reward_cases.jsonl.gz", 2018)
	for _, r := range cases {
		g := r.Goal.goal(t, s)
		got := g.score(productOf(t, s, r.ASIN), r.Price, choices(t, r.Options), s.colours)
		if math.Abs(got-r.Score) < 1e-12 {
			scores++
		}
		if (got == 1) == (r.Score == 1) {
			verdicts++
		}
	}
	t.Logf("of %d cases, %d scores and %d verdicts agree", len(cases), scores, verdicts)
	return scores, verdicts, len(cases)
}

func TestRecordedScores(t *testing.T) {
	if scores, verdicts, all := agreement(t, official(t)); scores != all || verdicts != all {
		t.Error("want all")
	}
}

func TestRecordedScoresWithBuiltInNounsAndColours(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{smallProducts + ".gz", "items_ins_v2_1000.json"} {
		data, err := os.ReadFile(filepath.Join(dataDir(t), name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	if _, verdicts, all := agreement(t, open(t, defaults(), dir)); verdicts*100 < all*99 {
		t.Error("want 99% of the verdicts")
	}
}

// A reply with Chinese characters is valid here, as in every task.
func TestRecordedReplies(t *testing.T) {
	type reply struct {
		Reply, Action string
		Valid         bool
	}
	e, _ := start(t, official(t), "0")
	for _, r := range rows[reply](t, "replies.jsonl", 140) {
		got := e.Read(r.Reply)
		chinese := strings.ContainsFunc(r.Reply, func(c rune) bool { return unicode.Is(unicode.Han, c) })
		if got.Action != r.Action || (got.Valid && !chinese) != r.Valid {
			t.Errorf("%+v: got %+v", r, got)
		}
	}
}

// The small set is the start of the full one, so its human goals are the first of the full list. Under the original's
// shuffle they must land where the published list has them. That list has lost some punctuation.
func TestHumanGoalsInTheOriginalOrder(t *testing.T) {
	text, err := dataset.ReadText(filepath.Join(dataDir(t), "human_goals.json.gz"))
	must(t, err)
	var published []string
	must(t, json.Unmarshal([]byte(text), &published))
	order := make([]int32, len(published))
	for i := range order {
		order[i] = int32(i)
	}
	seed.Shuffle(seed.Python(233), order)
	o := defaults()
	o.Goals = "human"
	s := open(t, o, dataDir(t))
	for task, at := range s.order {
		g, err := s.goal(task)
		must(t, err)
		if want := published[slices.Index(order, at.number)]; strings.ReplaceAll(g.request, "'", "") != want {
			t.Errorf("got %q, want %q", g.request, want)
		}
	}
	if len(s.order) != 13 {
		t.Errorf("%d goals, want 13", len(s.order))
	}
}

// The reference gives this count too: it turns a chosen "black2626" into "black", but not the goal's.
func TestGoalsThatTheirOwnProductMisses(t *testing.T) {
	s, missed := official(t), 0
	for task, at := range s.order {
		g, err := s.goal(task)
		must(t, err)
		if g.score(g.product, s.prices[s.goals.Families[at.family].Product], g.options, s.colours) < 1 {
			missed++
		}
	}
	if missed != 458 {
		t.Errorf("%d goals, want 458", missed)
	}
}
