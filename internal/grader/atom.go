package grader

import "strings"

func (p *parser) atom() *node {
	t := p.take()
	switch {
	case t.kind == digits:
		return numberNode(t.text)
	case t.kind == word:
		return &node{op: opWord, text: t.text}
	case t.kind == letters, greek[t.text]:
		return p.name(t.text)
	case isFunction(t.text):
		return p.function(t)
	}
	switch t.text {
	case `\pi`, `\infty`:
		return &node{op: opName, text: t.text}
	case `\emptyset`:
		return newNode(opList)
	case `\reals`:
		infinity := &node{op: opName, text: `\infty`}
		return &node{op: opTuple, text: "()", args: []*node{newNode(opNegate, infinity), infinity}}
	case `\frac`:
		return quotient(p.argument(), p.argument())
	case `\binom`:
		return call(t.text, p.argument(), p.argument())
	case `\sqrt`:
		return p.root()
	case `\sum`, `\prod`:
		return p.bigOperator(t.text)
	case `\begin`:
		return p.matrix()
	case "(", "[":
		return p.brackets(t.text)
	case "{":
		return join(opList, p.items("}"))
	case `\{`:
		return p.set()
	case "|":
		return p.enclosed(`\abs`, "|")
	case `\lfloor`:
		return p.enclosed(`\floor`, `\rfloor`)
	case `\lceil`:
		return p.enclosed(`\ceil`, `\rceil`)
	}
	return p.fail()
}

// argument reads what a LaTeX command takes: a group or a single character, so that \frac12 is a half.
func (p *parser) argument() *node {
	if t := p.peek(0); t.kind == digits && len(t.text) > 1 && isDigit(t.text) && isDigit(t.text[1:]) {
		p.tokens[0].text = t.text[1:]
		return numberNode(t.text[:1])
	}
	return p.nested(p.atom)
}

// name reads the rest of a variable, or of a call such as f(x). Other letters before a bracket multiply it.
func (p *parser) name(text string) *node {
	if p.accept("_") != "" {
		text += "_" + p.subscript()
	}
	for p.accept("'") != "" {
		text += "'"
	}
	if strings.ContainsAny(text[:1], "fgFG") && p.accept("(") != "" {
		return call(text, p.items(")")...)
	}
	return &node{op: opName, text: text}
}

// subscript is part of a name, so it stays text.
func (p *parser) subscript() string {
	if p.accept("{") == "" {
		return p.take().text
	}
	var b strings.Builder
	for open := 1; len(p.tokens) > 0; {
		text := p.take().text
		switch text {
		case "{":
			open++
		case "}":
			if open--; open == 0 {
				return b.String()
			}
		}
		b.WriteString(text)
	}
	p.fail()
	return ""
}

// function reads \sin(x), \sin 2x, \sin^2 x, \sin^{-1} x and \log_2 8.
func (p *parser) function(t token) *node {
	name := t.text
	var base, exponent *node
	if name == `\log` {
		if p.accept("_") != "" {
			base = p.argument()
		} else if !t.upright { // Python's log is the natural one
			base = numberNode("10")
		}
		name = `\ln`
	}
	if p.accept("^") != "" {
		exponent = p.argument()
		if inverse := `\arc` + name[1:]; isFunction(inverse) && exponent.op == opNegate && exponent.args[0].text == "1" {
			name, exponent = inverse, nil
		}
	}
	n := call(name, p.operand())
	if base != nil {
		n = quotient(n, call(name, base))
	}
	if exponent != nil {
		n = newNode(opPower, n, exponent)
	}
	return n
}

// operand is a bracket, or the factors up to the next function or sign.
func (p *parser) operand() *node {
	if next := p.peek(0).text; next == "(" || next == "{" {
		return p.nested(p.atom)
	}
	factors := []*node{p.signed(p.power)}
	for p.startsFactor(factors[len(factors)-1]) && !isFunction(p.peek(0).text) {
		factors = append(factors, p.power())
	}
	return join(opProduct, factors)
}

func (p *parser) root() *node {
	index := numberNode("2")
	if p.accept("[") != "" {
		index = p.sum()
		p.expect("]")
	}
	return newNode(opRoot, p.nested(p.atom), index)
}

// bigOperator leaves a sum or product as an unknown function of its parts: working it out was the model's job.
func (p *parser) bigOperator(name string) *node {
	p.expect("_")
	start := p.argument()
	p.expect("^")
	end := p.argument()
	if start.op != opRelation {
		return p.fail()
	}
	if end.infinity() > 0 {
		end = &node{op: opName, text: "∞"} // a variable like any other, here
	}
	return call(name, start.args[0], start.args[1], end, p.product())
}

// items reads a list up to its closing bracket.
func (p *parser) items(closer string) []*node {
	if p.accept(closer) != "" {
		return nil
	}
	items := p.inside()
	p.expect(closer)
	return items
}

func (p *parser) inside() []*node {
	defer func(was bool) { p.inBars = was }(p.inBars)
	p.inBars = false
	items, _ := p.series(p.relation, ",", ";")
	return items
}

func (p *parser) brackets(opener string) *node {
	items := p.inside()
	pair := opener + p.expect(")", "]")
	switch {
	case len(items) != 2 && pair != "()" && pair != "[]":
		return p.fail()
	case len(items) == 1 && items[0].integer():
		return newNode(opSum, items[0]) // (2)\frac{1}{3} is no mixed number
	case len(items) == 1:
		return items[0]
	}
	return &node{op: opTuple, text: pair, args: items}
}

// set reads \{1, 2\}, and \{x | x > 2\} as its condition.
func (p *parser) set() *node {
	for _, head := range []int{1, 3} { // x, or x \in \reals
		if bar := p.peek(head).text; p.peek(0).kind == letters && (bar == "|" || bar == ":") &&
			(head == 1 || p.peek(2).text == `\reals`) {
			p.tokens = p.tokens[head+1:]
			return join(opList, p.items(`\}`))
		}
	}
	return newNode(opList, p.items(`\}`)...)
}

func (p *parser) enclosed(function, closer string) *node {
	defer func(was bool) { p.inBars = was }(p.inBars)
	p.inBars = closer == "|"
	n := call(function, p.sum())
	p.expect(closer)
	return n
}

func (p *parser) matrix() *node {
	n := newNode(opMatrix)
	for !p.failed && p.accept(`\end`) == "" {
		cells, _ := p.series(p.sum, "&")
		n.args = append(n.args, &node{op: opTuple, text: "[]", args: cells})
		if p.peek(0).text != `\end` {
			p.expect(`\\`)
		}
	}
	return n
}
