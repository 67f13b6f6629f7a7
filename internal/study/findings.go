package study

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"arlarena/internal/results"
)

// selector picks the arms that meet all of its conditions.
type selector []condition

type condition struct {
	name   string
	values []string // any of them; "" is an arm without the label
}

// readSelector reads a method, or a mapping from labels to a value or a list of values.
func (s *Study) readSelector(n *node) (sel selector, err error) {
	entries := []*node{{place: n.place, key: results.MethodLabel, shape: scalar, text: n.text}}
	if n.shape != scalar {
		if entries, err = n.entries(); err != nil {
			return nil, err
		}
	}
	for _, entry := range entries {
		c, values := condition{name: entry.key}, entry.each()
		if entry.shape == null {
			values = []*node{entry}
		}
		for _, value := range values {
			text, err := value.single()
			if err != nil {
				return nil, err
			}
			if err := s.CheckLabel(results.Label{Name: c.name, Value: text}); err != nil {
				return nil, value.errorf("%w", err)
			}
			c.values = append(c.values, text)
		}
		sel = append(sel, c)
	}
	return sel, nil
}

func (sel selector) matches(a *results.Arm) bool {
	return !slices.ContainsFunc(sel, func(c condition) bool { return !slices.Contains(c.values, a.Labels.Get(c.name)) })
}

// over returns sel with the conditions of base on the labels that it leaves open.
func (sel selector) over(base selector) selector {
	base = slices.DeleteFunc(slices.Clone(base), func(b condition) bool {
		return slices.ContainsFunc(sel, func(c condition) bool { return c.name == b.name })
	})
	return append(base, sel...)
}

func (sel selector) String() string {
	var labels results.Labels
	for _, c := range sel {
		if value := strings.Join(c.values, "/"); value != "" {
			labels = append(labels, results.Label{Name: c.name, Value: value})
		}
	}
	return labels.String()
}

// The keys of a contrast. A finding may have them too, for all its contrasts, or as its only one.
var contrastKeys = []string{"name", "where", "of", "minus", "measure", results.Above, results.Below, results.Unlike, "margin"}

func (s *Study) readFindings(n *node) error {
	for _, f := range n.each() {
		if _, err := f.entries(append([]string{"claim", "contrasts"}, contrastKeys...)...); err != nil {
			return err
		}
		finding := results.Finding{Claim: strings.Join(strings.Fields(f.get("claim").text), " ")}
		if finding.Claim == "" {
			return f.errorf("a finding needs a claim, in words")
		}
		contrasts := f.get("contrasts").each()
		if len(contrasts) == 0 {
			contrasts = []*node{{place: f.place}}
		}
		for _, c := range contrasts {
			contrast, err := s.readContrast(f, c)
			if err != nil {
				return err
			}
			if _, metric := results.Logged(contrast.Measure); metric != "" {
				for _, i := range contrast.Arms() {
					s.setups[s.Arms[i]][0].measured = true
				}
			}
			finding.Contrasts = append(finding.Contrasts, contrast)
		}
		s.Findings = append(s.Findings, finding)
	}
	return nil
}

func (s *Study) readContrast(finding, n *node) (c results.Contrast, err error) {
	if _, err := n.entries(contrastKeys...); err != nil {
		return c, err
	}
	get := func(key string) *node { return firstSet(n.get(key), finding.get(key)) }
	if c.Measure, err = get("measure").single(); err != nil {
		return c, err
	}
	if err := results.CheckMeasure(cmp.Or(c.Measure, "success")); err != nil {
		return c, get("measure").errorf("%w", err)
	}
	if err := readExpectation(&c, finding, n); err != nil {
		return c, err
	}
	if c.Margin, err = number(get("margin")); err != nil || c.Margin < 0 {
		return c, get("margin").errorf("margin must be a number, 0 or more")
	}
	outer, outerErr := s.readSelector(finding.get("where"))
	inner, innerErr := s.readSelector(n.get("where"))
	if err := cmp.Or(outerErr, innerErr); err != nil {
		return c, err
	}
	where := inner.over(outer)
	var plus, minus []string
	if c.Of, plus, err = s.readTerms(get("of"), where); err != nil {
		return c, err
	}
	if c.Minus, minus, err = s.readTerms(get("minus"), where); err != nil {
		return c, err
	}
	if len(c.Of) == 0 {
		return c, n.errorf("a contrast needs arms, as in {of: sampo, minus: grpo}")
	}
	c.Measure = cmp.Or(c.Measure, s.usualMeasure(c))
	name := strings.Join(append([]string{strings.Join(plus, " + ")}, minus...), " − ")
	if scope := where.String(); scope != "" {
		name += " (" + scope + ")"
	}
	c.Name = cmp.Or(get("name").text, name)
	return c, nil
}

// usualMeasure compares arms at equal tokens, unless they were given equal tokens, or other lengths on purpose.
func (s *Study) usualMeasure(c results.Contrast) string {
	first := s.setups[s.Arms[c.Of[0][0]]][0].cfg.Train
	for _, i := range c.Arms() {
		if t := s.setups[s.Arms[i]][0].cfg.Train; c.Minus == nil || t.Tokens > 0 || t.Iterations != first.Iterations {
			return "success"
		}
	}
	return results.AtEqualTokens
}

// readExpectation takes the contrast's own, or else the finding's, or else above 0.
func readExpectation(c *results.Contrast, finding, n *node) (err error) {
	c.Expect = results.Above
	for _, from := range []*node{finding, n} {
		given := slices.DeleteFunc([]string{results.Above, results.Below, results.Unlike}, func(key string) bool { return from.get(key).shape == null })
		if len(given) > 1 {
			return from.errorf("give one of %s, not both", strings.Join(given[:2], " and "))
		}
		if len(given) == 1 {
			c.Expect = given[0]
			if c.Value, err = number(from.get(c.Expect)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Study) readTerms(n *node, where selector) (terms [][]int, names []string, err error) {
	for _, item := range n.each() {
		sel, err := s.readSelector(item)
		if err != nil {
			return nil, nil, err
		}
		var arms []int
		whole := sel.over(where)
		for i, a := range s.Arms {
			if whole.matches(a) {
				arms = append(arms, i)
			}
		}
		if arms == nil {
			return nil, nil, item.errorf("no arm is all of: %s", whole)
		}
		terms, names = append(terms, arms), append(names, cmp.Or(sel.String(), "all"))
	}
	return terms, names, nil
}

func number(n *node) (float64, error) {
	x, err := strconv.ParseFloat(n.text, 64)
	if n.shape != null && (err != nil || math.IsNaN(x) || math.IsInf(x, 0)) {
		return 0, n.errorf("%s must be a number", n.key)
	}
	return x, nil
}
