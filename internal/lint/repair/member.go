package repair

import (
	"bytes"
	"strconv"

	"github.com/marketplace-index/marketplace-index/internal/jsondoc"
	"github.com/marketplace-index/marketplace-index/verify"
)

// SetString returns the fix that gives a non-empty object's key an ASCII string. A new member goes last, laid out like the one before it.
func SetString(data []byte, object *jsondoc.Value, key, text string) *verify.Fix {
	if value := object.Get(key); value != nil {
		return &verify.Fix{Start: value.Start, End: value.End, Text: strconv.Quote(text)}
	}
	members := object.Children()
	last := members[len(members)-1]
	indent := data[len(bytes.TrimRight(data[:last.KeySpan.Start], " \t\r\n")):last.KeySpan.Start]
	colon := data[last.KeySpan.End:last.Start]
	return &verify.Fix{Start: last.End, End: last.End, Text: "," + string(indent) + strconv.Quote(key) + string(colon) + strconv.Quote(text)}
}
