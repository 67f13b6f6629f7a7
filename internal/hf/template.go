package hf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync"

	"arlarena/internal/hf/chat"
)

// plainTemplate serves models that have no chat template.
const plainTemplate = `{{- bos_token }}
{%- if tools %}{{ 'Tools:\n' + tools | tojson + '\n\n' }}{% endif %}
{%- for message in messages %}
{{- message.role | capitalize + ':\n' + (message.content or '') }}
{%- if message.tool_calls %}{{ message.tool_calls | tojson }}{% endif %}
{%- if message.role == 'assistant' %}{{ eos_token }}{% endif %}
{{- '\n\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ 'Assistant:\n' }}{% endif %}
`

const plainName = "the plain chat template"

// templates is what a tokenizer renders chats with.
type templates struct {
	name      string // for errors
	usual     *chat.Template
	withTools *chat.Template // most models have only the one
	err       error          // kept for Render, so that a model with a bad template can be given another
	probing   bool           // the tokenizer is being set up, and is not yet shared
	tiny      bool           // the template is tinyTemplate
	parts     bool           // it reads a message's content only as a list of parts, as vision models' do

	lacks      lacks
	checkCalls func() error
}

// ownTemplates returns the folder's templates, and where they are.
func (t *Tokenizer) ownTemplates() (_ templateSet, name string, err error) {
	f := t.folder
	if source := f.files[templateFile]; len(source) > 0 {
		return templateSet{"default": string(source), "tool_use": string(f.files[toolTemplateFile])}, f.path(templateFile), nil
	}
	if t.config.Templates["default"] != "" {
		return t.config.Templates, f.path(tokenizerConfigFile) + ": chat_template", nil
	}
	var processor tokenizerConfig
	if err := f.decode(processorTemplateFile, &processor); err != nil || processor.Templates["default"] != "" {
		return processor.Templates, f.path(processorTemplateFile), err
	}
	if _, there := f.files[templateFile]; there {
		return nil, "", fmt.Errorf("%s is empty: restore it, or remove it if the model has no chat template", f.path(templateFile))
	}
	return templateSet{"default": plainTemplate}, plainName, nil
}

// SetTemplate replaces the chat template, also in what [Tokenizer.Save] writes. It must not run alongside other calls.
func (t *Tokenizer) SetTemplate(source string) error {
	return t.useTemplates(templateSet{"default": source}, "chat_template")
}

// ReadTemplate returns a chat template, given its text, a file that holds it, or a tokenizer_config.json.
func ReadTemplate(given string) (source string, err error) {
	switch {
	case IsTemplate(given):
		return given, nil
	case filepath.Ext(given) == ".json":
		var config tokenizerConfig
		err = ReadJSON(given, &config)
		source = config.Templates["default"]
	default:
		var data []byte
		data, err = readText(given)
		source = string(data)
	}
	if err != nil {
		return "", err
	}
	if !IsTemplate(source) {
		return "", fmt.Errorf("%s holds no Jinja template", given)
	}
	if _, err := chat.Compile(source, nil); err != nil {
		return "", fmt.Errorf("%s: %w", given, err)
	}
	return source, nil
}

// IsTemplate tells a template's text from the name of a file.
func IsTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%")
}

// useTemplates also finds all that follows from the template.
func (t *Tokenizer) useTemplates(sources templateSet, name string) error {
	named := map[string]string{}
	for name, token := range t.config.named {
		named[name] = token.Content
	}
	t.templates = templates{name: name, tiny: sources["default"] == tinyTemplate, probing: true}
	defer func() { t.templates.probing = false }()
	t.saved = maps.Clone(t.folder.files)
	t.saved[templateFile] = []byte(sources["default"])
	delete(t.saved, toolTemplateFile)
	delete(t.saved, processorTemplateFile) // transformers would prefer it
	t.templates.usual, t.templates.err = chat.Compile(sources["default"], named)
	if source := sources["tool_use"]; source != "" && t.templates.err == nil {
		t.saved[toolTemplateFile] = []byte(source)
		t.templates.withTools, t.templates.err = chat.Compile(source, named)
	}
	t.specials = specials{}
	if !t.shows(probe[:1], probe[0].Content) {
		t.templates.parts = true
		t.templates.parts = t.shows(probe[:1], probe[0].Content)
	}
	if err := t.findEnds(); err != nil {
		return err
	}
	t.sortSpecials()
	t.findLacks()
	t.templates.checkCalls = sync.OnceValue(t.checkCalls)
	return nil
}

// shows reports whether the prompt that the template makes of a chat holds a text.
func (t *Tokenizer) shows(messages []Message, want string) bool {
	text, _ := t.Render(messages, ChatOptions{AddGenerationPrompt: true})
	return strings.Contains(text, want)
}

// HasTemplate reports whether the model has a chat template. Without one, Render uses a plain one of our own,
// which Save writes out so that the trained model is prompted as it was trained.
func (t *Tokenizer) HasTemplate() bool { return t.templates.name != plainName }

// CheckTemplate refuses a template that cannot put a question to the model.
func (t *Tokenizer) CheckTemplate(vars map[string]any) error {
	text, err := t.Render(probe[:1], ChatOptions{AddGenerationPrompt: true, Vars: vars})
	if err == nil && !strings.Contains(text, probe[0].Content) {
		err = fmt.Errorf("%s: the template leaves out the user's message", t.templates.name)
	}
	if err != nil {
		return fmt.Errorf("%w; chat_template=FILE sets another template", err)
	}
	return nil
}

func (s *templates) render(messages []Message, o ChatOptions, quote chat.Quote) (text string, err error) {
	if s.lacks != (lacks{}) {
		messages, o.Tools = s.lacks.fill(messages, o.Tools)
	}
	template := s.usual
	if len(o.Tools) > 0 && string(o.Tools) != "null" {
		template = cmp.Or(s.withTools, template)
	}
	if err = s.err; err == nil {
		text, err = template.Render(messages, o, chat.Form{Quote: quote, Parts: s.parts})
	}
	if s.probing && errors.As(err, new(chat.LimitError)) {
		s.err = err // or each of the other probes would take as long
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.name, err)
	}
	return text, nil
}
