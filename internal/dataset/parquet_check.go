package dataset

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

const (
	maxPage       = 512 << 20
	maxPageValues = 1 << 26
)

// checkParquet holds the footer and each page to the limits. The library trusts the sizes that a file states, and
// running out of memory is not a panic that can be caught.
func checkParquet(data io.ReaderAt, size int64) error {
	var tail [8]byte
	if _, err := data.ReadAt(tail[:], size-8); err != nil || string(tail[4:]) != parquetMagic {
		return errors.New("it has no footer")
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if length > min(size-8, maxMetadata) {
		return fmt.Errorf("its footer claims %d bytes of %d; the limit is %d MiB", length, size, maxMetadata>>20)
	}
	var footer format.FileMetaData
	if _, err := readThrift(data, size-8-length, &footer); err != nil {
		return err
	}
	var owed []int32 // the children still to come, for each group that is open
	for _, element := range footer.Schema {
		for len(owed) > 0 && owed[len(owed)-1] <= 0 {
			owed = owed[:len(owed)-1]
		}
		if len(owed) > 0 {
			owed[len(owed)-1]--
		}
		if owed = append(owed, element.NumChildren.V); len(owed) > maxNesting {
			return fmt.Errorf("its columns are nested more than %d deep", maxNesting)
		}
	}
	for _, group := range footer.RowGroups {
		for _, column := range group.Columns {
			if err := checkPages(data, &column.MetaData); err != nil {
				return fmt.Errorf("column %.80q: %w", strings.Join(column.MetaData.PathInSchema, "."), err)
			}
		}
	}
	return nil
}

func checkPages(data io.ReaderAt, column *format.ColumnMetaData) error {
	at, values := column.DataPageOffset, int64(0)
	if column.DictionaryPageOffset != 0 {
		at = column.DictionaryPageOffset
	}
	for end := at + column.TotalCompressedSize; at < end; {
		var page format.PageHeader
		length, err := readThrift(data, at, &page)
		if err != nil {
			if values >= column.NumValues {
				err = nil // a writer may put other things after the last page
			}
			return err
		}
		v2, packed, plain := page.DataPageHeaderV2.V, int64(page.CompressedPageSize), int64(page.UncompressedPageSize)
		count := max(page.DataPageHeader.V.NumValues, v2.NumValues)
		values, at = values+int64(count), at+length
		switch count = max(count, page.DictionaryPageHeader.V.NumValues); {
		case max(packed, plain) > maxPage || count > maxPageValues:
			return fmt.Errorf("a page claims %d bytes and %d values; the limits are %d MiB and %d", max(packed, plain), count, maxPage>>20, maxPageValues)
		case packed < 0 || packed > end-at:
			return errors.New("a page runs past the end of its column")
		}
		levels := int64(v2.RepetitionLevelsByteLength) + int64(v2.DefinitionLevelsByteLength) // these are never compressed
		if (!v2.IsCompressed.Valid || v2.IsCompressed.V) && 0 <= levels && levels < packed {
			if !fits(column.Codec, io.NewSectionReader(data, at+levels, packed-levels), max(0, plain-levels)) {
				return fmt.Errorf("a page does not decompress to the %d bytes that it claims", plain)
			}
		}
		at += packed
	}
	return nil
}

// fits reports whether a page decompresses within size.
func fits(codec format.CompressionCodec, page *io.SectionReader, size int64) bool {
	var plain io.Reader
	switch codec {
	case format.Snappy:
		var head [binary.MaxVarintLen64]byte
		n, _ := page.Read(head[:])
		stated, _ := binary.Uvarint(head[:n])
		return stated <= uint64(size)
	case format.Lz4Raw: // on any damage, the library would double its buffer for ever
		packed, err := io.ReadAll(page)
		if err == nil {
			_, err = lz4.UncompressBlock(packed, make([]byte, size+1))
		}
		return err == nil
	case format.Gzip:
		z, err := gzip.NewReader(page)
		if err != nil {
			return false
		}
		plain = z
	case format.Zstd:
		z, err := zstd.NewReader(page, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxPage))
		if err != nil {
			return false
		}
		defer z.Close()
		plain = z
	case format.Brotli:
		plain = brotli.NewReader(page)
	default:
		return true
	}
	n, err := io.Copy(io.Discard, io.LimitReader(plain, size+1))
	return err == nil && n <= size
}
