package webshop

import (
	"math"
	"slices"
	"strings"
)

// maxCompared bounds the quadratic comparison. The longest option value in the small set has 50 characters.
const maxCompared = 1000

// matches is the official test of whether two attributes or options are the same.
func matches(a, b string) bool { return tokenSetRatio(a, b) > 85 }

// tokenSetRatio is thefuzz's token_set_ratio: from 0 to 100, and 100 if one side's words are among the other's.
func tokenSetRatio(a, b string) int {
	left, right := wordSet(a), wordSet(b)
	if len(left) == 0 || len(right) == 0 {
		return 0
	}
	common := slices.DeleteFunc(slices.Clone(left), func(word string) bool { return !has(right, word) })
	followedBy := func(words []string) []rune {
		rest := slices.DeleteFunc(words, func(word string) bool { return has(common, word) })
		return []rune(strings.Join(slices.Concat(common, rest), " "))
	}
	i, x, y := len([]rune(strings.Join(common, " "))), followedBy(left), followedBy(right)
	// Both sides start with the common words, which are therefore the longest subsequence that they share with those.
	best := max(similarity(i, i+len(x)), similarity(i, i+len(y)), similarity(i+commonSubsequence(x[i:], y[i:]), len(x)+len(y)))
	return int(math.RoundToEven(best))
}

func similarity(shared, total int) float64 { return 200 * float64(shared) / float64(total) }

func has(sorted []string, word string) bool {
	_, found := slices.BinarySearch(sorted, word)
	return found
}

func wordSet(s string) []string {
	words := alphanumericRuns(strings.ToLower(strings.Map(func(r rune) rune {
		if 128 <= r && r <= 255 {
			return -1
		}
		return r
	}, s)))
	slices.Sort(words)
	return slices.Compact(words)
}

func commonSubsequence(a, b []rune) int {
	a, b = a[:min(len(a), maxCompared)], b[:min(len(b), maxCompared)]
	row := make([]int, len(b)+1)
	for _, x := range a {
		diagonal := 0
		for j, y := range b {
			if x == y {
				diagonal, row[j+1] = row[j+1], diagonal+1
			} else {
				diagonal, row[j+1] = row[j+1], max(row[j+1], row[j])
			}
		}
	}
	return row[len(b)]
}
