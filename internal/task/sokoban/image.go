package sokoban

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"os"
	"path/filepath"
)

const (
	ownTileSide = 16
	maxTileSide = 256
	maxPixels   = 64 << 20
)

// tileFiles are named as in gym-sokoban, whose folder of tiles can be used as it is.
var tileFiles = []struct {
	shows cell
	name  string
}{
	{0, "floor.png"}, {wall, "wall.png"}, {target, "box_target.png"}, {box, "box.png"}, {box | target, "box_on_target.png"},
	{player, "player.png"}, {player | target, "player_on_target.png"},
}

// tiles are opaque pictures of one size, by what a cell holds.
type tiles struct {
	size   image.Point
	byCell [contents + 1]*image.RGBA
}

// loadTiles reads a folder of tiles, or draws our own if dir is empty.
func loadTiles(dir string) (*tiles, error) {
	t := &tiles{}
	for i, f := range tileFiles {
		tile, path := drawTile(f.shows), filepath.Join(dir, f.name)
		if dir != "" {
			var err error
			if tile, err = readTile(path); err != nil {
				return nil, fmt.Errorf("env.tiles: %w", err)
			}
		}
		if i > 0 && tile.Rect.Size() != t.size {
			return nil, fmt.Errorf("env.tiles: %s is %v pixels, and %s is %v", path, tile.Rect.Size(), tileFiles[0].name, t.size)
		}
		t.size, t.byCell[f.shows] = tile.Rect.Size(), tile
	}
	return t, nil
}

func readTile(path string) (*image.RGBA, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := png.DecodeConfig(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if max(size.Width, size.Height) > maxTileSide {
		return nil, fmt.Errorf("%s is %d×%d pixels; a tile has at most %d a side", path, size.Width, size.Height, maxTileSide)
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	read, err := png.Decode(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	tile := image.NewRGBA(read.Bounds())
	draw.Draw(tile, tile.Rect, image.Black, image.Point{}, draw.Src)
	draw.Draw(tile, tile.Rect, read, image.Point{}, draw.Over)
	return tile, nil
}

// drawTile draws a cell as imageInstructions describes it.
func drawTile(c cell) *image.RGBA {
	tile := image.NewRGBA(image.Rect(0, 0, ownTileSide, ownTileSide))
	for y := range ownTileSide {
		for x := range ownTileSide {
			dx, dy := 2*x+1-ownTileSide, 2*y+1-ownTileSide // half pixels from the centre
			out := max(dx, -dx, dy, -dy)
			shade := color.RGBA{20, 20, 24, 255}
			switch {
			case c&wall != 0 && (y%8 == 7 || (x+y/8*4)%8 == 7):
				shade = color.RGBA{84, 88, 96, 255}
			case c&wall != 0:
				shade = color.RGBA{136, 142, 152, 255}
			case c&target != 0 && out > 11:
				shade = color.RGBA{226, 48, 48, 255}
			case c&box != 0 && out <= 9:
				shade = color.RGBA{240, 196, 56, 255}
			case c&player != 0 && dx*dx+dy*dy <= 11*11:
				shade = color.RGBA{56, 200, 96, 255}
			}
			tile.SetRGBA(x, y, shade)
		}
	}
	return tile
}

// sum identifies the pictures, which a resumed run must not find changed.
func (t *tiles) sum() string {
	h := sha256.New()
	for _, f := range tileFiles {
		h.Write(t.byCell[f.shows].Pix)
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:8])
}

// picture returns a board as a PNG file, a tile to a cell.
func (t *tiles) picture(b *board) ([]byte, error) {
	width, height := b.cols*t.size.X, b.rows*t.size.Y
	if width*height > maxPixels {
		return nil, fmt.Errorf("the board's image would be %d×%d pixels; the limit is %d in all", width, height, maxPixels)
	}
	whole := image.NewRGBA(image.Rect(0, 0, width, height))
	for row := range b.rows {
		for col := range b.cols {
			at := image.Pt(col*t.size.X, row*t.size.Y)
			draw.Draw(whole, image.Rectangle{at, at.Add(t.size)}, t.byCell[b.cells[b.index(row, col)]&contents], image.Point{}, draw.Src)
		}
	}
	var file bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, whole)
	return file.Bytes(), err
}
