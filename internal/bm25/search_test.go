package bm25

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"The Running Shoes":            "run shoe",
		"3.5mm 1,000 U.S.A. foo_bar":   "3.5mm 1,000 u.s.a foo_bar",
		"non-slip a+b wine/red":        "non slip b wine red",
		"women's MEN’S it's 90's":      "women men 90 s",
		"size:large\u00a0★new ® -- __": "size:larg ★ new ®",
		"日本 caf\xe9 x\x00y":            "日 本 caf x y",
		"eed ies sses agreed ion":      "eed i ss agre ion",
		strings.Repeat("z", 256):       strings.Repeat("z", 255) + " z",
	} {
		if got := strings.Join(Terms(text), " "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzTerms(f *testing.F) {
	f.Add("Women's 3.5mm ★ relational eed 👍🏽")
	f.Fuzz(func(t *testing.T, text string) {
		x := indexOf(t, "other", text)
		terms := Terms(text)
		for _, term := range terms {
			if term == "" || !utf8.ValidString(term) || utf8.RuneCountInString(term) > maxWord {
				t.Fatalf("bad term %q", term)
			}
		}
		found := slices.ContainsFunc(x.Search(text, 2), func(h Hit) bool { return h.Doc == 1 })
		if found != (len(terms) > 0) {
			t.Fatalf("terms %q, found by its own text: %v", terms, found)
		}
	})
}

func addAll(texts ...string) func(*Builder) error {
	return func(w *Builder) error {
		for _, text := range texts {
			if err := w.Add(text, []byte(text)); err != nil {
				return err
			}
		}
		w.SetSummary(fmt.Append(nil, len(texts)))
		return nil
	}
}

func indexOf(t *testing.T, texts ...string) *Index {
	x, err := Build(t.Context(), addAll(texts...))
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestLengthsKeepFourBits(t *testing.T) {
	for n := range 70_000 {
		excess, dropped := max(n-24, 0), 0
		for ; excess >= 16; dropped++ {
			excess /= 2
		}
		if got, want := unpackLength(packLength(n)), min(n, 24)+excess<<dropped; got != want {
			t.Fatalf("%d becomes %d, want %d", n, got, want)
		}
	}
}

// textbook scores every document by the formula.
func textbook(docs [][]string, query []string) []float64 {
	var total, tokens float64
	for _, doc := range docs {
		total, tokens = total+float64(min(len(doc), 1)), tokens+float64(len(doc))
	}
	scores, counts := make([]float64, len(docs)), make([]float64, len(docs))
	for _, q := range query {
		clear(counts)
		df := 0.0
		for i, doc := range docs {
			for _, word := range doc {
				if word == q {
					counts[i]++
				}
			}
			df += min(counts[i], 1)
		}
		for i, tf := range counts {
			length := float64(unpackLength(packLength(len(docs[i]))))
			scores[i] += math.Log(1+(total-df+0.5)/(df+0.5)) * tf / (tf + 0.9*(0.6+0.4*length*total/tokens))
		}
	}
	return scores
}

func TestSearchSkipsNothingThatMatters(t *testing.T) {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.2, 1, 400)
	docs, texts := make([][]string, 3*window+7), make([]string, 3*window+7)
	for i := range docs {
		for range i * i % 37 {
			docs[i] = append(docs[i], fmt.Sprint("w", zipf.Uint64()))
		}
		texts[i] = strings.Join(docs[i], " ")
	}
	x := indexOf(t, texts...)
	word := rapid.Map(rapid.OneOf(rapid.IntRange(0, 420), rapid.IntRange(200, 420)), func(i int) string { return fmt.Sprint("w", i) })
	rapid.Check(t, func(t *rapid.T) {
		words, k := rapid.SliceOfN(word, 0, 8).Draw(t, "query"), rapid.IntRange(1, 60).Draw(t, "k")
		query := strings.Join(words, " ")
		all, scores := x.Search(query, len(docs)), textbook(docs, words)
		for _, h := range all {
			if math.Abs(scores[h.Doc]-float64(h.Score)) > 1e-4 {
				t.Fatalf("document %d scores %v, want %v", h.Doc, h.Score, scores[h.Doc])
			}
			scores[h.Doc] = 0
		}
		if slices.Max(scores) > 0 {
			t.Fatal("a matching document is missing")
		}
		for _, sign := range []int{1, -1} {
			tie := func(a, b int) int { return sign * (a - b) }
			slices.SortFunc(all, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), tie(a.Doc, b.Doc)) })
			if got, want := x.SearchFunc(query, k, tie), all[:min(k, len(all))]; !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func TestEmptyIndexFindsNothing(t *testing.T) {
	for _, x := range []*Index{indexOf(t), indexOf(t, "", "the")} {
		if hits := x.Search("the thing", 5); len(hits) != 0 {
			t.Errorf("found %v", hits)
		}
	}
}
