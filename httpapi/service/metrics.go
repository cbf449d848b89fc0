package service

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/marketplace-index/marketplace-index/indexer"
)

const namespace = "marketplace_index"

// metrics name no list: a label would leak private ones, and grow with the index.
type metrics struct {
	page      http.Handler
	requests  *prometheus.HistogramVec
	refreshes *prometheus.HistogramVec
}

func newMetrics(schedule *indexer.Schedule) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	register := promauto.With(registry)
	register.NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: "lists", Help: "Lists that are kept fresh."},
		func() float64 { return float64(schedule.Standing().Lists) })
	register.NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: "lists_failing", Help: "Lists whose latest refresh failed."},
		func() float64 { return float64(schedule.Standing().Failing) })
	return &metrics{
		page: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: register.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: "request_duration_seconds", Help: "Time to answer a request, by status.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 4, 8),
		}, []string{"code"}),
		refreshes: register.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: "refresh_duration_seconds", Help: "Time to refresh a list, by result.",
			Buckets: prometheus.ExponentialBuckets(0.05, 4, 6),
		}, []string{"result"}),
	}
}

func (m *metrics) measure(next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerDuration(m.requests, next)
}
