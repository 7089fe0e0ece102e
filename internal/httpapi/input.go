package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorbuster/doorbuster/internal/guard"
	"github.com/doorbuster/doorbuster/internal/sale"
)

// The largest body of most requests, and of one that has a whole sale or a list of buyers.
const maxBody, maxSaleBody = 64 << 10, 1 << 20

var (
	errKeyMissing = &sale.Refusal{Code: "idempotency_key_missing", Detail: "Send an Idempotency-Key header, and the same one when you repeat the request."}
	errBadKey     = malformed("Send one Idempotency-Key of 1 to 255 printable ASCII characters.")

	strictly      = json.RejectUnknownMembers(true)
	saleOptions   = json.JoinOptions(strictly, json.WithUnmarshalers(json.UnmarshalFunc(unmarshalSaleTime)))
	byteOrderMark = []byte("\ufeff")
)

// decode reads the body's JSON into a struct. No body is the same as {}.
func decode[T any](c *call, into *T) error { return decodeUpTo(c, maxBody, strictly, into) }

// decodeSale is decode for a body that makes or edits a sale.
func decodeSale[T any](c *call, into *T) error { return decodeUpTo(c, maxSaleBody, saleOptions, into) }

func tooLarge(limit int64) error {
	return &sale.Refusal{Code: "too_large", Detail: fmt.Sprintf("The body is larger than %d KiB.", limit>>10)}
}

// body returns the request's, which is good until the answer is written. The request then runs to
// its end even if its caller leaves.
func (c *call) body(limit int64) ([]byte, error) {
	if c.hasBody {
		return c.buffer.Bytes(), nil
	}
	if c.r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	guard.ConnOf(c.r.Context()).IgnoreHangUp()
	body := c.r.Body
	if c.r.ContentLength < 0 {
		body = http.MaxBytesReader(c.w, body, limit)
	}
	c.buffer.Reset()
	if _, err := c.buffer.ReadFrom(body); err != nil {
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return nil, tooLarge(limit)
		}
		return nil, malformed("The body was cut short or came too slowly.")
	}
	c.hasBody = true
	return c.buffer.Bytes(), nil
}

func decodeUpTo[T any](c *call, limit int64, options json.Options, into *T) error {
	body, err := c.body(limit)
	if err != nil {
		return err
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(body, byteOrderMark))
	if len(text) == 0 {
		return nil
	}
	if err := json.Unmarshal(text, into, options); err != nil {
		return explain(err, text)
	}
	return nil
}

func explain(err error, text []byte) error {
	// Decoding stops at a wrong value, and broken syntax may follow it.
	if broken, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(text, new(jsontext.Value))); ok {
		return malformed(fmt.Sprintf("The body is not JSON: %v, at byte %d.", broken.Err, broken.ByteOffset))
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok || wrong.JSONPointer == "" {
		return &sale.Refusal{Code: sale.CodeInvalid, Field: "body", Detail: "The body must be a JSON object."}
	}
	field := fieldAt(wrong.JSONPointer)
	if errors.Is(err, json.ErrUnknownName) {
		return sale.Invalid(field, "is not a field of this request")
	}
	return sale.Invalid(field, "must be "+describe(wrong.GoType))
}

// fieldAt spells /items/0/price as items[0].price. No request has another array.
func fieldAt(pointer jsontext.Pointer) string {
	var field string
	for token := range pointer.Tokens() {
		switch field {
		case "":
			field = token
		case "items", "access", "prices", "providers", "shipping.countries":
			field += "[" + token + "]"
		default:
			field += "." + token
		}
	}
	return field
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[instant]() || t == reflect.TypeFor[sale.Time]() {
		return "a time with an offset, such as 2027-01-01T10:00:00+08:00"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "an integer within its limits, written without a point"
	}
}

// instant is an RFC 3339 time with an offset.
type instant sale.Time

func (i *instant) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.RFC3339, strings.ToUpper(string(text)))
	if year := t.UTC().Year(); err == nil && (year < 0 || year > 9999) {
		return errors.New("the year does not have four digits in UTC")
	}
	*i = instant(sale.TimeOf(t))
	return err
}

// unmarshalSaleTime reads an instant, or "" for a time that is taken away.
func unmarshalSaleTime(value []byte, t *sale.Time) error {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return errors.New("a time is a string")
	}
	if text == "" {
		*t = sale.NoStart
		return nil
	}
	return (*instant)(t).UnmarshalText([]byte(text))
}

func required(field string) error { return sale.Invalid(field, "is required") }

// unquote undoes the only two escapes of a structured field's string (RFC 9651).
var unquote = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// idempotencyKey returns the key, which is the same bare or in double quotes.
func (c *call) idempotencyKey() (string, error) {
	keys := c.r.Header["Idempotency-Key"]
	if len(keys) == 0 || len(keys) == 1 && keys[0] == "" {
		return "", errKeyMissing
	}
	key := keys[0]
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		key = unquote.Replace(key[1 : len(key)-1])
	}
	if len(keys) > 1 || !sale.IsKey(key) {
		return "", errBadKey
	}
	return key, nil
}
