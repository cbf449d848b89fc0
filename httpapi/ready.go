package httpapi

import "net/http"

// ServeReadiness answers a load balancer that asks whether to send requests here.
func ServeReadiness(w http.ResponseWriter, ready bool) {
	if !ready {
		newProblem(http.StatusServiceUnavailable, "some lists have not been read yet").write(w)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	send(w, http.StatusOK, "application/json", []byte(`{"status":"ready"}`+"\n"))
}
