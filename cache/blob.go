package cache

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// maxBlob keeps a damaged length field from claiming all memory.
const maxBlob = 1 << 30

// Blobs are zstd frames, whose checksums reveal damage that SQLite's pages do not.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true),
			zstd.WithWindowSize(1<<18), zstd.WithLowerEncoderMem(true)))
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		return must(zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlob)))
	})
)

// must is for calls that only a programming error can fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compress(data []byte) []byte { return encoder().EncodeAll(data, nil) }

func decompress(blob []byte) ([]byte, error) {
	data, err := decoder().DecodeAll(blob, nil)
	return data, corruptIf(err)
}

// toJSON encodes one of our own types, all of which can be encoded.
func toJSON(value any) []byte { return must(json.Marshal(value)) }

func fromJSON(data []byte, into any) error { return corruptIf(json.Unmarshal(data, into)) }

func fromBlob(blob []byte, into any) error {
	data, err := decompress(blob)
	if err != nil {
		return err
	}
	return fromJSON(data, into)
}

func corruptIf(err error) error {
	if err != nil {
		return fmt.Errorf("%w: %w", errCorrupt, err)
	}
	return nil
}
