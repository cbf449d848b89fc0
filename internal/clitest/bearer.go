package clitest

import "net/http"

// Bearer is an HTTP client that sends a bearer token.
func Bearer(token string) *http.Client { return &http.Client{Transport: bearer(token)} }

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}
