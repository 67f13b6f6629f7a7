package sokoban

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"arlarena/env"
)

// rgb returns a PNG file's pixels, three bytes each, row by row.
func rgb(t *testing.T, file []byte) (pixels []byte) {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			r, g, b, _ := picture.At(x, y).RGBA()
			pixels = append(pixels, byte(r>>8), byte(g>>8), byte(b>>8))
		}
	}
	return pixels
}

func TestImagePromptShowsThePictureAlone(t *testing.T) {
	o := defaults()
	o.Prompt = "image"
	e, seen := begin(t, o, env.Settings{History: 2}, "#@ $.#")
	moved := step(t, e, "right")
	if got := len(rgb(t, seen.Image)); got != 6*16*16*3 || bytes.Equal(seen.Image, moved.Image) {
		t.Errorf("the image has %d bytes, and a move changed it: %v", got, !bytes.Equal(seen.Image, moved.Image))
	}
	if text := e.Prompt()[0].Content; strings.Count(text, env.ImageMark) != 1 || strings.Contains(text, "#") {
		t.Errorf("the prompt is %q", text)
	}
}

func TestOwnTilesAllDiffer(t *testing.T) {
	seen := map[string]string{}
	for _, f := range tileFiles {
		pixels := string(drawTile(f.shows).Pix)
		if other, ok := seen[pixels]; ok {
			t.Errorf("%s looks like %s", f.name, other)
		}
		seen[pixels] = f.name
	}
}

func TestBadTilesAreNamed(t *testing.T) {
	square := func(side int) []byte {
		var file bytes.Buffer
		if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, side, side))); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	for want, content := range map[string][]byte{"not a PNG": []byte("GIF89a.."), "(9,9) pixels": square(9), "at most 256": square(300)} {
		dir := t.TempDir()
		for _, f := range tileFiles {
			file := square(8)
			if f.shows == box {
				file = content
			}
			if err := os.WriteFile(filepath.Join(dir, f.name), file, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := loadTiles(dir); err == nil || !strings.Contains(err.Error(), "box.png") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want box.png and %q", err, want)
		}
	}
}
