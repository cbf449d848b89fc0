package network

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Route is how to connect to one URL. Equal routes share connections.
type Route struct {
	Proxy             string // as curl reads it; empty for none
	CAFile, CAFolder  string // trusted besides the system's
	CertFile, KeyFile string
	Insecure          bool
	HTTP1             bool
}

// poolKey keeps guarded requests off connections that were dialled unchecked.
type poolKey struct {
	Route
	publicOnly bool
}

func (n *Network) pool(key poolKey) (*http.Transport, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if pool := n.pools[key]; pool != nil {
		return pool, nil
	}
	proxy, err := key.proxyURL()
	if err != nil {
		return nil, err
	}
	config, err := key.tlsConfig()
	if err != nil {
		return nil, err
	}
	n.pools[key] = &http.Transport{
		Proxy: http.ProxyURL(proxy),
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return n.dial(ctx, address, key.publicOnly)
		},
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    (busySilences + 1) * n.policy.Silence,
		ForceAttemptHTTP2:      !key.HTTP1,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second, MaxReceiveBufferPerStream: 1 << 20},
		MaxIdleConns:           4 * n.policy.PerHost,
		MaxIdleConnsPerHost:    n.policy.PerHost,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: 256 << 10,
	}
	return n.pools[key], nil
}

func (r Route) proxyURL() (proxy *url.URL, err error) {
	text := r.Proxy
	if text != "" && !strings.Contains(text, "://") {
		text = "http://" + text
	}
	if text != "" {
		proxy, err = url.Parse(text)
	}
	if err != nil {
		return nil, errors.New("the proxy's address is malformed")
	}
	if proxy != nil && proxy.Port() == "" && proxy.Scheme != "https" {
		proxy.Host = net.JoinHostPort(proxy.Hostname(), "1080")
	}
	return proxy, nil
}

func (r Route) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: r.Insecure, MinVersion: tls.VersionTLS12}
	if r.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(r.CertFile, cmp.Or(r.KeyFile, r.CertFile))
		if err != nil {
			return nil, fmt.Errorf("git's http.sslCert cannot be used: %s", err.Error())
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	var err error
	if r.CAFile != "" || r.CAFolder != "" {
		config.RootCAs, err = r.authorities()
	}
	return config, err
}

func (r Route) authorities() (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if r.CAFile != "" {
		if pem, err := os.ReadFile(r.CAFile); err != nil || !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("no certificate can be read from %s, git's http.sslCAInfo", r.CAFile)
		}
	}
	// As in OpenSSL, whatever in the folder is no certificate is passed over.
	files, _ := os.ReadDir(r.CAFolder)
	for _, file := range files {
		pem, _ := os.ReadFile(filepath.Join(r.CAFolder, file.Name()))
		roots.AppendCertsFromPEM(pem)
	}
	return roots, nil
}
