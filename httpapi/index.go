package httpapi

import (
	"net/http"
	"sync"

	"github.com/go-chi/chi/v5"

	"github.com/marketplace-index/marketplace-index/httpapi/protocol"
)

// rootMemo keeps the root until the cache changes: every client asks for it,
// and it grows with the number of lists.
type rootMemo struct {
	mu         sync.Mutex
	generation int64
	document   document
}

func (a *api) index(r *http.Request) (document, error) {
	a.root.mu.Lock()
	defer a.root.mu.Unlock()
	// Read first: a write in between then only costs one rebuild too many.
	generation, err := a.db.Generation(r.Context())
	if err != nil || generation == a.root.generation && a.root.document.body != nil {
		return a.root.document, err
	}
	root, err := protocol.ReadRoot(r.Context(), a.db, a.scope)
	if err != nil {
		return document{}, err
	}
	doc, err := encode(root)
	if err == nil {
		a.root.generation, a.root.document = generation, doc
	}
	return doc, err
}

func (a *api) shard(r *http.Request) (document, error) {
	snapshot, err := a.db.SnapshotByDigest(r.Context(), a.scope, chi.URLParam(r, "hash"))
	if err != nil {
		return document{}, err
	}
	doc := document{body: snapshot.Encode(), tag: snapshot.Digest, caching: "private, max-age=31536000, immutable"}
	if a.scope.PublicOnly {
		doc.caching = "public, max-age=31536000, immutable"
	}
	return doc, nil
}
