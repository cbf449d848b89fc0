package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	parallel     = 16
	maxRedirects = 5
)

var errMissing = errors.New("not found")

type request struct {
	path  string
	query url.Values
	etag  string
	limit int // bytes, after decompression
}

type reply struct {
	body      []byte
	etag      string
	unchanged bool
}

func newHTTPClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			ForceAttemptHTTP2:      true,
			MaxIdleConnsPerHost:    parallel,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: stayOnHost,
	}
}

// stayOnHost keeps an index from pointing us, or our credentials, at another service.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	from, to := earlier[len(earlier)-1].URL, next.URL
	same := from.Scheme == to.Scheme && strings.EqualFold(from.Host, to.Host)
	upgrade := to.Scheme == "https" && from.Port() == "" && strings.EqualFold(from.Host, to.Host)
	switch {
	case !same && !upgrade:
		return fmt.Errorf("redirects to %q; if you trust that address, use it as the index", to.Scheme+"://"+to.Host)
	case len(earlier) > maxRedirects:
		return errors.New("redirects too often")
	}
	return nil
}

func (c *Client) fetch(ctx context.Context, r request) (got reply, err error) {
	switch {
	case c.err != nil:
		return got, c.err
	case c.base == nil:
		got.body, err = readFile(c.folder, r)
	case c.opts.Offline:
		return got, ErrOffline
	default:
		got, err = c.get(ctx, r)
	}
	if err != nil {
		return got, fmt.Errorf("%s: %w", r.path, err)
	}
	return got, nil
}

func readFile(folder string, r request) ([]byte, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a pipe would block.
	if info, err := root.Stat(r.path); errors.Is(err, fs.ErrNotExist) {
		return nil, errMissing
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	file, err := root.Open(r.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file, r.limit)
}

func readAtMost(from io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("larger than %d bytes", limit)
	}
	return data, err
}

func (c *Client) get(ctx context.Context, r request) (reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := startWatch(c.opts.Silence, cancel)
	defer watch.timer.Stop()
	got, err := c.exchange(watch.trace(ctx), r, watch)
	if err != nil && ctx.Err() != nil {
		return got, context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return got, failure.Err // without the URL and its credentials
	}
	return got, err
}

func (c *Client) exchange(ctx context.Context, r request, watch *watch) (got reply, err error) {
	address := c.base.JoinPath(r.path)
	if r.query != nil {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+r.query.Encode(), "&")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return got, err
	}
	req.Header.Set("Accept", "application/json")
	if r.etag != "" {
		req.Header.Set("If-None-Match", r.etag)
	}
	res, err := c.http.Do(req)
	if err != nil {
		return got, err
	}
	defer res.Body.Close()
	switch code := res.StatusCode; {
	case code == http.StatusNotModified && r.etag != "":
		return reply{etag: r.etag, unchanged: true}, nil
	case code == http.StatusNotFound:
		return got, errMissing
	case code != http.StatusOK:
		return got, fmt.Errorf("answered %d %s", code, http.StatusText(code))
	}
	watch.body = res.Body
	got.etag = res.Header.Get("ETag")
	got.body, err = readAtMost(watch, r.limit)
	return got, err
}
