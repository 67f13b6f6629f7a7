package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"text/tabwriter"
)

//go:embed page.html
var pageSource string

func (d *document) html() (string, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"plot":      func(p *panel) template.HTML { return template.HTML(p.svg()) }, // svg escapes all its text
		"plotStyle": func() template.CSS { return plotStyle },
	}).Parse(pageSource)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = page.Execute(&b, d)
	return b.String(), err
}

func (t *table) heading() string {
	if t.Verdict.Text != "" {
		return t.Title + ": " + t.Verdict.Text
	}
	return t.Title
}

// lines spells the header and then the rows.
func (t *table) lines(separator string, spell func(cell) string) []string {
	header := make([]cell, len(t.Header))
	for i, name := range t.Header {
		header[i] = plain(name)
	}
	var lines []string
	for _, row := range append([][]cell{header}, t.Rows...) {
		words := make([]string, len(row))
		for i, c := range row {
			words[i] = spell(c)
		}
		lines = append(lines, strings.Join(words, separator))
	}
	return lines
}

// paragraphs adds those that are not empty, each followed by a blank line.
func paragraphs(b *strings.Builder, prefix string, escape func(string) string, texts ...string) {
	for _, text := range texts {
		if text != "" {
			fmt.Fprintf(b, "%s%s\n\n", prefix, escape(text))
		}
	}
}

func (d *document) text() string {
	const mostProblems = 10
	var b strings.Builder
	for _, s := range d.Sections {
		for _, t := range s.Tables {
			lines := t.lines("\t", func(c cell) string { return oneLine(c.String()) })
			if more := len(t.Rows) - mostProblems; s.Title == notCounted && more > 0 {
				lines = append(lines[:1+mostProblems], fmt.Sprintf("and %d more", more))
			}
			fmt.Fprintln(&b, oneLine(strings.TrimSuffix(s.Title+": "+t.heading(), ": ")))
			w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
			fmt.Fprintf(w, "  %s\n\n", strings.Join(lines, "\n  "))
			w.Flush()
			paragraphs(&b, "", oneLine, t.Caption)
		}
	}
	paragraphs(&b, "", oneLine, d.Notes...)
	b.WriteString(d.Summary + " Success is in percent, and intervals are at 95%")
	if strings.Contains(b.String(), "†") {
		b.WriteString("; † is over tasks, for one seed")
	}
	return b.String() + ".\n"
}

var markdownSpecial = regexp.MustCompile("[\\\\`*<>|&~$#]|\\b_|_\\b|\\]\\(")

func escapeMarkdown(text string) string {
	return markdownSpecial.ReplaceAllStringFunc(oneLine(text), func(special string) string {
		return special[:len(special)-1] + `\` + special[len(special)-1:]
	})
}

func (d *document) markdown() string {
	var b strings.Builder
	paragraphs(&b, "# ", escapeMarkdown, d.Title)
	paragraphs(&b, "", escapeMarkdown, append([]string{d.About, d.Summary}, d.Notes...)...)
	for _, s := range d.Sections {
		paragraphs(&b, "## ", escapeMarkdown, s.Title)
		for _, t := range s.Tables {
			paragraphs(&b, "### ", escapeMarkdown, t.heading())
			lines := t.lines(" | ", func(c cell) string {
				if c.Text = escapeMarkdown(c.Text); c.Strong {
					c.Text = "**" + c.Text + "**"
				}
				return c.String()
			})
			rule := strings.Repeat("|---", t.Left) + strings.Repeat("|--:", len(t.Header)-t.Left)
			fmt.Fprintf(&b, "| %s |\n%s|\n| %s |\n\n", lines[0], rule, strings.Join(lines[1:], " |\n| "))
			paragraphs(&b, "", escapeMarkdown, t.Caption)
		}
		paragraphs(&b, "", escapeMarkdown, s.Caption)
	}
	if len(d.panels()) > 0 {
		b.WriteString("![Success during training](report.svg)\n")
	}
	return b.String()
}

var latexSpecial = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "]", "{]}", "*", "{*}", "−", "$-$", "–", "--", "†", `\dag{}`)

func escapeLatex(text string) string { return latexSpecial.Replace(oneLine(text)) }

func (d *document) latex() string {
	var b strings.Builder
	paragraphs(&b, "% ", oneLine, append([]string{d.Title + `: tables to \input. They need \usepackage{booktabs}.`, d.Summary}, d.Notes...)...)
	for _, s := range d.Sections {
		for i, t := range s.Tables {
			lines := t.lines(" & ", func(c cell) string {
				if c.Text, c.Interval = escapeLatex(c.Text), escapeLatex(c.Interval); c.Strong {
					c.Text = `\textbf{` + c.Text + "}"
				}
				return c.String()
			})
			if s.Title == notCounted {
				fmt.Fprintf(&b, "%% %s:\n%% %s\n", s.Title, strings.Join(lines[1:], "\n% "))
				continue
			}
			caption := strings.TrimSuffix(s.Title+": "+t.heading(), ": ") + ". " + t.Caption
			if i == 0 {
				caption += s.Caption
			}
			fmt.Fprintf(&b, "\\begin{table*}\n\\centering\\footnotesize\n\\caption{%s}\n", escapeLatex(strings.TrimSpace(caption)))
			fmt.Fprintf(&b, "\\begin{tabular}{%s%s}\n", strings.Repeat("l", t.Left), strings.Repeat("r", len(t.Header)-t.Left))
			fmt.Fprintf(&b, "\\toprule\n%s \\\\\n\\midrule\n%s \\\\\n\\bottomrule\n", lines[0], strings.Join(lines[1:], " \\\\\n"))
			b.WriteString("\\end{tabular}\n\\end{table*}\n\n")
		}
	}
	return b.String()
}
