package hf

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

const smallTokenizer = `{
  "added_tokens": [{"id": 5, "content": "</s>", "special": true}, {"id": 6, "content": "<end>", "special": true}],
  "pre_tokenizer": {"type": "Sequence", "pretokenizers": [
    {"type": "Digits", "individual_digits": true}, {"type": "ByteLevel", "add_prefix_space": false}]},
  "decoder": {"type": "ByteLevel"},
  "model": {"type": "BPE", "vocab": {"a": 0, "1": 1, "Ġ": 2, "ĠĠ": 3, "11": 4}, "merges": ["Ġ Ġ", "1 1"]}
}`

type files = map[string]string

func load(t *testing.T, changed files) (*Tokenizer, error) {
	dir := t.TempDir()
	all := files{tokenizerFile: smallTokenizer, tokenizerConfigFile: `{"eos_token": {"content": "</s>"}}`}
	maps.Copy(all, changed)
	for name, content := range all {
		put(t, dir, name, content)
	}
	return LoadTokenizer(dir)
}

func TestClassReplacesTheSteps(t *testing.T) {
	for _, c := range []struct {
		files files
		want  string
	}{
		{nil, "[0 3 1 1] 7"},
		{files{tokenizerConfigFile: `{"tokenizer_class": "GPT2Tokenizer"}`}, "[0 2 2 4] 8"},
		{files{tokenizerConfigFile: `{"tokenizer_class": "GPT2Tokenizer"}`, configFile: `{"model_type": "granitemoehybrid"}`}, "[0 3 1 1] 7"},
		{files{configFile: `{"model_type": "qwen2"}`}, "[0 2 2 1 1] 8"},
		{files{tokenizerConfigFile: `{"tokenizer_class": "LlamaTokenizerFast"}`}, "[0 3 1 1] 7"},
		{files{tokenizerConfigFile: `{"added_tokens_decoder": {"7": {"content": "11", "lstrip": true}}}`}, "[0 4] 7"},
		{files{specialTokensFile: `{"additional_special_tokens": ["a "]}`}, "[7 2 1 1] 8"},
	} {
		tok := must(load(t, c.files))
		if got := fmt.Sprint(tok.Encode("a  11"), tok.Size()); got != c.want {
			t.Errorf("%v: got %s, want %s", c.files, got, c.want)
		}
		adapter := t.TempDir() // which has no config.json
		if err := tok.Save(adapter); err != nil || !slices.Equal(must(LoadTokenizer(adapter)).Encode("a  11"), tok.Encode("a  11")) {
			t.Errorf("%v: the saved copy differs, error %v", c.files, err)
		}
	}
}

func TestReplyFrame(t *testing.T) {
	const turns = `{% for m in messages %}[{{ m.role }}]{{ m.content }} <end>{% endfor %}`
	prompt := func(opening string) string {
		return turns + "{% if add_generation_prompt %}[assistant]" + opening + "{% endif %}"
	}
	for template, want := range map[string]Frame{
		prompt(""):            {"", 6},
		prompt("<think>\n"):   {"<think>\n", 6},
		prompt("<reasoning>"): {"<reasoning>", 6},
		prompt("{{ '<think></think>' if enable_thinking is false }}"):   {"<think></think>", 6},
		"Use <think>. {{ messages | map(attribute='content') | join }}": {"", 5},
		"": {"", 5},
	} {
		folder := files{templateFile: template}
		if template == "" {
			folder = nil
		}
		tok := must(load(t, folder))
		if got := must(tok.ReplyFrame(map[string]any{"enable_thinking": false})); got != want || !slices.Contains(tok.EndTokens(), got.End) {
			t.Errorf("%s: got %+v among %v, want %+v", template, got, tok.EndTokens(), want)
		}
	}
	_, err := must(load(t, files{tokenizerConfigFile: "{}"})).ReplyFrame(nil)
	wantError(t, err, "set eos_token")
}

func TestSaveKeepsEndsAndTemplate(t *testing.T) {
	tok, dir := must(load(t, files{generationFile: `{"eos_token_id": [6, 99], "top_k": 20}`})), t.TempDir()
	if err := tok.Save(dir); err != nil {
		t.Fatal(err)
	}
	var generation map[string]any
	if err := ReadJSON(dir+"/"+generationFile, &generation); err != nil || fmt.Sprint(generation) != "map[eos_token_id:[5 6] top_k:20]" {
		t.Errorf("saved %v, error %v", generation, err)
	}
	for _, each := range []*Tokenizer{tok, must(LoadTokenizer(dir))} {
		got := must(each.Render(probe, ChatOptions{AddGenerationPrompt: true}))
		if want := "User:\nFirst question\n\nAssistant:\nPROBEREPLY</s>\n\nUser:\nSecond question\n\nAssistant:\n"; got != want {
			t.Errorf("got %q", got)
		}
	}
	if tok.HasTemplate() {
		t.Error("the model has no template")
	}
}

func TestNamedTemplates(t *testing.T) {
	tok := must(load(t, files{tokenizerConfigFile: `{"chat_template": [
		{"name": "default", "template": "plain"}, {"name": "tool_use", "template": "tools"}]}`}))
	if got := must(tok.Render(probe, ChatOptions{})) + must(tok.Render(probe, ChatOptions{Tools: json.RawMessage("[]")})); got != "plaintools" {
		t.Errorf("got %q", got)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"BOM and CRLF": func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
	} {
		tok := must(load(t, files{tokenizerFile: save(smallTokenizer + " \n\n"), templateFile: save("a\n{% if true %}\n  1{% endif %}\n")}))
		text := must(tok.Render(probe, ChatOptions{}))
		if text != "a\n  1" || !slices.Equal(tok.Encode(text), []int32{0, 3, 1}) {
			t.Errorf("%s: %q gave %v", name, text, tok.Encode(text))
		}
	}
}

func TestBadTokenizerFolders(t *testing.T) {
	for want, changed := range map[string]files{
		"tokenizer.json:2: invalid character":          {tokenizerFile: "{\n,"},
		"tokenizer.json: this is a Git LFS pointer":    {tokenizerFile: "version https://git-lfs.github.com/spec/v1"},
		"tokenizer.json: the WordPiece model":          {tokenizerFile: `{"model": {"type": "WordPiece"}}`},
		"tokenizer_config.json: legacy cannot be":      {tokenizerConfigFile: `{"legacy": "yes"}`},
		"tokenizer_config.json: chat_template must be": {tokenizerConfigFile: `{"chat_template": 1}`},
		"generation_config.json: eos_token_id must be": {generationFile: `{"eos_token_id": "x"}`},
	} {
		_, err := load(t, changed)
		wantError(t, err, want)
	}
	_, err := LoadTokenizer(t.TempDir())
	wantError(t, err, "has no tokenizer.json")
	if tok := must(load(t, files{tokenizerConfigFile: "null", specialTokensFile: "null", generationFile: "null"})); tok.Size() != 7 {
		t.Errorf("size %d", tok.Size())
	}
}

func TestConcurrentUse(t *testing.T) {
	tok := must(load(t, nil))
	var users sync.WaitGroup
	for user := range 4 {
		users.Go(func() {
			for n := range 200 {
				content := "a" + strings.Repeat(" ", (n+user)%40) + "1"
				text := must(tok.Render([]Message{{Role: "user", Content: content}}, ChatOptions{}))
				if got := tok.Decode(tok.Encode(text), false); got != content { // the rest has no tokens
					t.Errorf("%q came back as %q", text, got)
				}
			}
		})
	}
	users.Wait()
}

func TestHugeFileIsNotRead(t *testing.T) {
	dir := t.TempDir()
	if err := os.Truncate(put(t, dir, tokenizerFile, "{"), 129<<20); err != nil {
		t.Fatal(err)
	}
	_, err := LoadTokenizer(dir)
	wantError(t, err, "tokenizer.json: larger than the limit of 128 MiB")
}

func FuzzTokenizer(f *testing.F) {
	f.Add(smallTokenizer, `{"tokenizer_class": "Qwen2Tokenizer", "eos_token": "</s>"}`, `{"eos_token_id": [6]}`, "a  11</s>")
	f.Add(`{"added_tokens": [{"content": "b", "lstrip": true, "rstrip": true, "normalized": true}],
		"normalizer": {"type": "Replace", "pattern": {"String": "c"}, "content": ""},
		"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Metaspace", "replacement": "_"},
			{"type": "Split", "behavior": "Isolated", "pattern": {"Regex": "a+"}}]},
		"decoder": {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, {"type": "Strip", "content": "_", "start": 1}]},
		"model": {"vocab": {"a": 0, "_": 1, "_a": 2, "<0xC3>": 3}, "merges": [["_", "a"]], "unk_token": "a", "byte_fallback": true}}`,
		`{"added_tokens_decoder": {"4": {"content": " "}}, "pad_token": {"content": "p"}}`, "{}", "a b cé")
	f.Fuzz(func(t *testing.T, spec, config, generation, text string) {
		tok, err := newTokenizer(folder{"dir", map[string][]byte{
			tokenizerFile: []byte(spec), tokenizerConfigFile: []byte(config), generationFile: []byte(generation),
		}})
		if err != nil {
			wantError(t, err, "dir", ".json")
			return
		}
		ids := append(tok.Encode(text), tok.EndTokens()...)
		if slices.ContainsFunc(ids, func(id int32) bool { return id < 0 || int(id) >= tok.Size() }) {
			t.Fatalf("ids %v among %d tokens", ids, tok.Size())
		}
		if got := tok.Decode(ids, false); !utf8.ValidString(got) {
			t.Fatalf("decoded %q", got)
		}
	})
}
