package sale

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"strings"
	"sync"
)

// BuyerHash stands for a buyer within one sale. Only the ledger's key links it to the buyer.
type BuyerHash uint64

// OrderID names an order by its sale and by keyed hashes of its buyer and key. A repeat has the
// same id wherever it lands, the id tells nothing of how many were sold, and a buyer's orders
// are neighbours in the one index that serves id, key and buyer.
type OrderID struct {
	Sale  int64
	Buyer BuyerHash
	Key   uint64
}

// An id is 32 digits of Crockford's base 32: six for the sale and thirteen for each hash.
const (
	idDigits               = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	saleDigits, hashDigits = 6, 13
	idLength               = saleDigits + 2*hashDigits
)

// Append appends the id's text to b.
func (id OrderID) Append(b []byte) []byte {
	b = appendDigits(b, uint64(id.Sale), saleDigits)
	b = appendDigits(b, uint64(id.Buyer), hashDigits)
	return appendDigits(b, id.Key, hashDigits)
}

func (id OrderID) String() string { return string(id.Append(make([]byte, 0, idLength))) }

func appendDigits(b []byte, value uint64, count int) []byte {
	for shift := 5 * (count - 1); shift >= 0; shift -= 5 {
		b = append(b, idDigits[value>>shift&31])
	}
	return b
}

// ParseOrderID reads an id in either case, as some payment providers change it.
func ParseOrderID(text string) (OrderID, bool) {
	if len(text) != idLength {
		return OrderID{}, false
	}
	number, numberOK := parseDigits(text[:saleDigits])
	buyer, buyerOK := parseDigits(text[saleDigits : saleDigits+hashDigits])
	key, keyOK := parseDigits(text[saleDigits+hashDigits:])
	return OrderID{int64(number), BuyerHash(buyer), key}, numberOK && buyerOK && keyOK
}

func parseDigits(text string) (value uint64, ok bool) {
	for _, c := range []byte(text) {
		if c >= 'a' && c <= 'z' {
			c -= 'a' - 'A'
		}
		digit := strings.IndexByte(idDigits, c)
		if digit < 0 || value>>59 != 0 {
			return 0, false
		}
		value = value<<5 | uint64(digit)
	}
	return value, true
}

// IDs derives order ids with the ledger's key. It is safe for concurrent use.
type IDs struct{ hashers sync.Pool }

type hasher struct {
	mac           hash.Hash
	input, output []byte
}

// NewIDs returns the IDs of the ledger with that key.
func NewIDs(key []byte) *IDs {
	return &IDs{sync.Pool{New: func() any { return &hasher{mac: hmac.New(sha256.New, key)} }}}
}

// Order returns the id of the order that this request makes.
func (ids *IDs) Order(sale Ref, buyer, key string) OrderID {
	h := ids.hashers.Get().(*hasher)
	defer ids.hashers.Put(h)
	buyerHash := h.buyer(sale, buyer)
	h.input = append(append(h.input, 0), key...) // a buyer id has no NUL
	return OrderID{sale.Number, buyerHash, h.sum()}
}

// Buyer returns the part that all of the buyer's order ids in the sale share.
func (ids *IDs) Buyer(sale Ref, buyer string) BuyerHash {
	h := ids.hashers.Get().(*hasher)
	defer ids.hashers.Put(h)
	return h.buyer(sale, buyer)
}

// Alias stands for the buyer outside any sale, where the id itself must not be stored.
func (ids *IDs) Alias(buyer string) string {
	return string(appendDigits(make([]byte, 0, hashDigits), uint64(ids.Buyer(Ref{}, buyer)), hashDigits))
}

func (h *hasher) buyer(sale Ref, buyer string) BuyerHash {
	h.input = append(binary.BigEndian.AppendUint64(h.input[:0], uint64(sale.Number^sale.Salt)), buyer...)
	return BuyerHash(h.sum())
}

func (h *hasher) sum() uint64 {
	h.mac.Reset()
	h.mac.Write(h.input)
	h.output = h.mac.Sum(h.output[:0])
	return binary.BigEndian.Uint64(h.output)
}
